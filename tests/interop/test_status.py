"""The status page's JSON, and what it keeps to itself."""

import http.client
import json
import os
import socket
import urllib.parse

import tally as t
from harness import PATIENCE, Case, free_port
from operated import OperatedRelay, fetch, publish

LISTS = ("status", "receivers", "map", "links", "subscribers")


class Status(Case):
    def setUp(self):
        super().setUp()
        self.link_key, self.public = t.Key(), free_port()
        self.relay = OperatedRelay(
            self, f"accept-relay = {self.link_key.text}", f"status = 127.0.0.1:{self.public}"
        )

    def keys(self, query):
        return [row["key"] for row in self.relay.api(f"receivers?{query}")["receivers"]]

    def test_the_public_port_is_read_only_and_has_no_metrics(self):
        status, page, headers = fetch(self.public, "/")
        self.assertEqual((status, headers.get_content_type()), (200, "text/html"))
        self.assertIn("default-src 'self'", headers["Content-Security-Policy"])
        self.assertEqual(page, fetch(self.relay.metrics_port, "/")[1])
        for path in ("/metrics", "/api/../metrics", "/%6detrics", "/api", "/../conf"):
            self.assertEqual(fetch(self.public, path)[0], 404, path)
        self.assertEqual(fetch(self.public, "/api/status", data=b"x")[0], 405)

    def test_it_shows_no_address_and_no_site_finer_than_a_cell(self):
        sites = [(45.46421, 9.19003), (45.46621, 9.19203), (91, 0), None]
        self.relay.subscriber()
        _, chains = self.relay.crowd(self.link_key, [(site, b"x", 1) for site in sites])
        rows = {
            row["key"]: (row["lat"], row["lon"]) for row in self.relay.api("receivers")["receivers"]
        }
        first, second, off_the_globe, unsaid = (rows[chain.key.text] for chain in chains)
        self.assertEqual((first, off_the_globe, unsaid), (second, (None, None), (None, None)))
        self.assertLess(abs(first[0] - 45.465) + abs(first[1] - 9.191), 0.08)
        self.assertEqual(
            self.relay.api("map"), dict(receivers=4, arriving=4, sites=[[*first, 2, 2]])
        )
        self.assertEqual(
            [row["key"] for row in self.relay.api("links")["links"]], [self.link_key.text]
        )
        self.assertEqual(self.relay.api("subscribers")["subscribers"][0]["streams"], ["raw"])
        for name in LISTS:
            self.assertNotRegex(fetch(self.public, f"/api/{name}")[1], r"127\.0\.0|address")

    def test_receivers_are_paged_searched_and_sorted(self):
        crowd = [((1, 2), b"readsb" if n % 5 else b"Dump+1090", 1) for n in range(250)]
        link, chains = self.relay.crowd(self.link_key, crowd)
        gapped, forked = chains[7], chains[8]
        gapped.batch()
        publish(link, gapped)
        forked.sequence, forked.previous = 0, bytes(32)
        publish(link, forked, 2)
        self.assert_eventually(lambda: self.relay.metric('tallyho_batches_total{result="fork"}'), 1)
        self.assert_eventually(lambda: self.keys("sort=gaps&order=desc&limit=1"), [gapped.key.text])
        self.assertEqual(self.keys("sort=forks&order=desc&limit=1"), [forked.key.text])
        self.assertEqual(self.keys("sort=last_heard&limit=1"), [gapped.key.text])
        paged = [key for offset in (0, 100, 200, 300) for key in self.keys(f"offset={offset}")]
        self.assertCountEqual(paged, [chain.key.text for chain in chains])
        self.assertEqual(self.relay.api("receivers?q=dUMP%2B&limit=0")["matched"], 50)
        key = next(chain.key.text for chain in chains if "+" in chain.key.text[1:])
        for typed in (key, urllib.parse.quote(f' "{key}"\n')):
            self.assertEqual(self.keys(f"q={typed}"), [key])
        self.assertEqual(self.keys("q=%ff%00"), [])

    def test_a_description_alone_is_not_an_arriving_feed(self):
        feeder, chain = self.relay.feeder(site=(1, 2))

        def arriving():
            return [row["arriving"] for row in self.relay.api("receivers")["receivers"]]

        self.assert_eventually(arriving, [False])
        publish(feeder, chain)
        self.assert_eventually(arriving, [True])

    def test_the_history_holds_the_traffic_and_its_latency(self):
        subscriber = self.relay.subscriber()
        self.relay.crowd(self.link_key, [(None, b"", 10)] * 20)
        subscriber.take(t.BATCH, 20)

        def seen(series):
            return any(self.relay.api("status")["history"][series])

        self.assert_eventually(lambda: seen("receptions_per_s") and seen("latency_p99_ms"), True)

    def test_a_bad_query_is_refused_with_its_name(self):
        for query in ("limit=1001", "offset=-1", "sort=%ff", "order=up", "q=" + "x" * 401):
            status, body, _ = fetch(self.public, f"/api/receivers?{query}")
            self.assertEqual(
                (status, json.loads(body)["error"].split(":")[0]), (400, query.split("=")[0])
            )

    def test_viewers_who_keep_connections_open_shut_nobody_out(self):
        for _ in range(100):
            viewer = http.client.HTTPConnection("127.0.0.1", self.public, timeout=PATIENCE)
            self.addCleanup(viewer.close)
            viewer.request("GET", "/healthz")
            self.assertEqual(viewer.getresponse().read(), b"ok\n")

    def begin_request(self, source):
        sock = socket.create_connection(("127.0.0.1", self.public), PATIENCE, (source, 0))
        self.enterContext(sock).sendall(b"GET /healthz HTTP/1.0\r\n")
        return sock

    def test_requests_that_never_end_cost_only_their_own_addresses(self):
        slow = self.begin_request("127.0.0.2")
        for number in range(150):
            self.begin_request(f"127.0.0.{3 + number % 5}")
        self.assertEqual(fetch(self.public, "/healthz")[1], "ok\n")
        slow.sendall(b"\r\n")
        self.assertIn(b" 200 ", slow.recv(100))

    def test_only_the_public_thread_yields_to_the_shards(self):
        usual = os.getpriority(os.PRIO_PROCESS, self.relay.process.pid)
        if usual >= 10:
            self.skipTest("the tests run at a low priority already")
        for port in (self.public, self.relay.metrics_port):
            fetch(port, "/")
        threads = os.listdir(f"/proc/{self.relay.process.pid}/task")
        levels = [os.getpriority(os.PRIO_PROCESS, int(thread)) for thread in threads]
        self.assertEqual([level for level in levels if level != usual], [10])
