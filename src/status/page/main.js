import { chart } from "./chart.js";
import { bitRate, bytes, count, duration, element, get, milliseconds, whole } from "./common.js";
import { WorldMap } from "./map.js";
import { PagedTable } from "./table.js";

const byId = (id) => document.getElementById(id);
const toned = (className, text) => element("span", { className }, text);

const charts = [
  chart(byId("batches"), count, { batches_per_s: "a second" }),
  chart(byId("receptions"), count, { receptions_per_s: "a second" }),
  chart(byId("traffic"), bitRate, { received_bytes_per_s: "in", sent_bytes_per_s: "out" }),
  chart(byId("latency"), milliseconds, { latency_p50_ms: "p50", latency_p99_ms: "p99" }),
];

const map = new WorldMap(byId("map"));
byId("zoom-in").onclick = () => map.zoomBy(2);
byId("zoom-out").onclick = () => map.zoomBy(1 / 2);

function siteCell({ lat, lon }) {
  if (lat === null) return "–";
  const onclick = () => {
    map.mark(lat, lon);
    byId("map").scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  return element("button", { onclick, title: "Show on the map" },
    `${lat.toFixed(2)}, ${lon.toFixed(2)}`);
}

const keyCell = ({ key, role }) => (key ? element("code", { title: key }, key) : role);
const KEY = { name: "key", label: "Key", cell: keyCell };

const faults = (name, label) => ({
  name, label, sort: name, cell: (row) => toned(row[name] ? "warn" : "", whole(row[name])),
});

const receivers = new PagedTable(byId("receivers"), 20, [
  KEY,
  {
    name: "heard", label: "Last heard", sort: "last_heard",
    cell: ({ arriving, last_heard_s: age }) =>
      toned(arriving ? "dot good" : "dot bad", age === null ? "no batch yet" : `${duration(age)} ago`),
  },
  { name: "rate", label: "Receptions/s", sort: "rate", cell: (row) => whole(row.receptions_per_s) },
  faults("gaps", "Gaps"),
  faults("forks", "Forks"),
  {
    name: "software", label: "Software",
    cell: ({ software }) => element("span", { title: software ?? "" }, software || "–"),
  },
  { name: "site", label: "Site", cell: siteCell },
], ({ q }) => (q
  ? "This relay has not heard such a receiver in the last day. The feeder's log shows its key and its relays."
  : "No receiver has been heard yet."));

const readerColumns = (...more) => [
  KEY,
  { name: "up", label: "Up", cell: (row) => duration(row.connected_s) },
  ...more,
  { name: "sent", label: "Sent", cell: (row) => bytes(row.sent_bytes) },
  {
    name: "lag", label: "Lag",
    cell: ({ lag_ms: lag }) => toned(lag >= 1000 ? "warn" : "", milliseconds(lag)),
  },
];
const RECEIVED = { name: "received", label: "Received", cell: (row) => bytes(row.received_bytes) };
const STREAMS = {
  name: "streams", label: "Reads",
  cell: ({ streams }) => element("span", { title: streams.join(", ") }, streams.join(", ") || "–"),
};

const tables = [
  receivers,
  new PagedTable(byId("links"), 4, readerColumns(RECEIVED), () => "No other relay is linked."),
  new PagedTable(byId("subscribers"), 5, readerColumns(STREAMS), () => "Nobody is subscribed."),
];

// The search is kept in the address, so an owner can bookmark their feed.
const search = byId("search");
search.value = receivers.query.q = new URLSearchParams(location.search).get("q") ?? "";
search.oninput = () => {
  const q = search.value.trim();
  history.replaceState(null, "", q ? `?${new URLSearchParams({ q })}` : location.pathname);
  receivers.change({ q });
};

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showState(state) {
  const tone = { ready: "good", draining: "warn" }[state] ?? "bad";
  setText("state", state);
  byId("state").className = `pill ${tone}`;
  document.body.classList.toggle("stale", tone === "bad");
}

async function refreshStatus() {
  const status = await get("api/status").catch((error) => {
    showState("not answering");
    throw error;
  });
  const feeders = status.sessions.feeder;
  showState(status.state);
  setText("key", status.key);
  setText("about", `${whole(feeders)} feeder${feeders === 1 ? "" : "s"} connected` +
    ` · up ${duration(status.uptime_s)} · version ${status.version}`);
  for (const show of charts) show(status);
}

// Returns the pause before the next time: a large map changes slowly and is costly to send.
async function refreshMap() {
  if (!map.outline) map.setOutline(await get("world.json"));
  const { receivers: total, arriving, sites } = await get("api/map");
  map.setSites(sites);
  setText("map-summary", `${whole(arriving)} of ${whole(total)} arriving`);
  return Math.min(30000, 2000 + 2 * sites.length);
}

async function repeat(refresh, usualPause) {
  for (;;) {
    const pause = document.hidden ? 250 : await refresh().catch(console.warn);
    await new Promise((resume) => setTimeout(resume, pause ?? usualPause));
  }
}

repeat(refreshStatus, 1000);
repeat(refreshMap, 2000);
for (const table of tables) repeat(() => table.refresh(), 2000);
