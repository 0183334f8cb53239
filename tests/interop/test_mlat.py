"""tallyho mlat, live behind a relay and on captures, with GPS receivers that hear one reply."""

import json
import math
import signal
import struct
import subprocess
import time
import urllib.error
import urllib.request

import tally as t
from harness import PATIENCE, Case, Relay, free_port

SITES = [(45.0, 9.0, 100), (45.9, 9.1, 300), (45.5, 8.3, 200), (45.4, 9.9, 80), (45.8, 9.8, 500)]
PLANE = (45.4642, 9.19, 9144)
ADDRESS = 0x4CA123
DF11 = bytes([0x5D]) + ADDRESS.to_bytes(3, "big")
DF4_AT_30000_FEET = bytes.fromhex("20001338")
GPS = 4


def ecef(lat, lon, height):
    lat, lon, e2 = math.radians(lat), math.radians(lon), 0.00669437999
    normal = 6378137 / math.sqrt(1 - e2 * math.sin(lat) ** 2)
    ring, z = (normal + height) * math.cos(lat), (normal * (1 - e2) + height) * math.sin(lat)
    return ring * math.cos(lon), ring * math.sin(lon), z


def with_parity(head, overlay):
    rest = int.from_bytes(head, "big") << 24
    for bit in range(8 * len(head) + 23, 23, -1):
        rest ^= (rest >> bit & 1) * (0x1FFF409 << bit - 24)
    return head + (rest ^ overlay).to_bytes(3, "big")


def hearing(site, sent_ns, frame):
    flight = round(math.dist(ecef(*site), ecef(*PLANE)) / 0.299702547)
    second, nanosecond = divmod(sent_ns + flight, 10**9)
    return t.Observation(b"2", second % 86400 << 30 | nanosecond, 90, frame)


def records(chain, site, sent_ns, precision=0):
    """What one receiver says of a DF11 and, 0.1 s later, a DF4."""
    place = round(site[0] * 1e7), round(site[1] * 1e7), site[2], precision
    info = struct.pack(">B32sQBiiiIBBB", 1, chain.key.public, 1, 1, *place, GPS, 0, 0)
    heard = [
        hearing(site, sent_ns, with_parity(DF11, 0)),
        hearing(site, sent_ns + 10**8, with_parity(DF4_AT_30000_FEET, ADDRESS)),
    ]
    return t.record(t.INFO, chain.key.sign(t.INFO, info)), t.record(t.BATCH, chain.batch(heard))


class Mlat(Case):
    def assert_is_the_plane(self, lat, lon, alt_ft, sigma_m):
        self.assertLess(math.dist(ecef(lat, lon, PLANE[2]), ecef(*PLANE)), 2)
        self.assertEqual(alt_ft, 30000)
        self.assertTrue(5 < sigma_m < 100, sigma_m)


class Capture(Mlat):
    SENT = 1767225600 * 10**9

    def capture(self, precision=0):
        """The batches arrive over 1.6 s."""
        data = b"TALYCAP\1"
        for number, site in enumerate(SITES):
            arrival = struct.pack(">Q", self.SENT // 1000 + 200_000 + 400_000 * number)
            data += b"".join(arrival + r for r in records(t.Chain(), site, self.SENT, precision))
        return data

    def solve(self, data, **options):
        (self.folder / "capture").write_bytes(data)
        return self.command("mlat", "--capture", self.folder / "capture", **options)

    def test_one_hearing_gives_one_fix(self):
        fix = json.loads(self.solve(self.capture()).stdout)
        self.assert_is_the_plane(fix["lat"], fix["lon"], fix["alt_ft"], fix["sigma_m"])
        self.assertEqual((fix["address"], fix["receivers"]), ("4ca123", 5))
        self.assertAlmostEqual(fix["time_ms"], self.SENT // 10**6, delta=101)

    def test_standard_input(self):
        result = self.command("mlat", "--capture", "-", input=self.capture(), text=False)
        self.assertEqual(json.loads(result.stdout)["receivers"], 5)

    def test_a_cut_off_entry_is_reported_and_the_rest_used(self):
        result = self.solve(self.capture()[:-9])
        self.assertIn("cut off", result.stderr)
        self.assertEqual(json.loads(result.stdout)["receivers"], 4)

    def test_a_forged_batch_is_not_used(self):
        result = self.solve(self.capture()[:-9] + bytes(9))
        self.assertIn("1 with a bad signature", result.stderr)
        self.assertEqual(json.loads(result.stdout)["receivers"], 4)

    def test_rounded_sites_give_no_fix_and_the_reason(self):
        result = self.solve(self.capture(precision=2000))
        self.assertEqual(result.stdout, "")
        self.assertIn("5 without an exact site", result.stderr)
        self.assertIn("--precision 0", result.stderr)

    def test_failures_name_their_cause(self):
        self.assertIn("capture", self.solve(b"\x1a3 this is BEAST", status=1).stderr)
        self.assertIn("absent", self.command("mlat", "--capture", "absent", status=1).stderr)
        with open("/dev/full", "w") as full:
            self.assertIn("No space", self.solve(self.capture(), status=1, stdout=full).stderr)

    def test_wrong_usage(self):
        relay = f"127.0.0.1:1={t.Key().text}"
        for flags, cure in [
            ((), "--capture"),
            (("--relay", relay), "keygen"),
            (("--relay", relay, "--capture", "file"), "goes without"),
            (("--relay", relay, "--key", "key", "--region", "Milan"), "Milan"),
        ]:
            self.assertIn(cure, self.command("mlat", *flags, status=2).stderr)


class Live(Mlat):
    def setUp(self):
        super().setUp()
        self.key, self.metrics_port = t.Key(), free_port()

    def start_engine(self, relay, *flags):
        engine = self.start(
            *("mlat", "--key", self.key_file(self.key), "--relay", relay, *flags),
            *("--metrics", f"127.0.0.1:{self.metrics_port}"),
            stderr=subprocess.DEVNULL,
        )
        self.dial_when_open(self.metrics_port).close()
        return engine

    def metric(self, series):
        return Relay.metric(self, "tallyho_mlat_" + series)

    def health(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            page = direct.open(f"http://127.0.0.1:{self.metrics_port}/healthz", timeout=PATIENCE)
        except urllib.error.HTTPError as error:
            page = error
        with page:
            return page.status

    def assert_fix(self, session):
        body = session.next(t.POSITIONS)[1]
        t.verify(t.POSITIONS, body)
        self.assertEqual(body[1:33], self.key.public)
        count, address, _, lat, lon, *rest = struct.unpack(">IIQiiiIH", body[57:-64])
        self.assertEqual((count, address), (1, ADDRESS))
        self.assert_is_the_plane(lat / 1e7, lon / 1e7, *rest[:2])

    def test_a_signed_fix_reaches_a_subscriber(self):
        relay = Relay(self, "--accept-mlat", self.key.text)
        self.start_engine(relay.address, "--region", "45.5,9.2,200km")
        self.assert_eventually(self.health, 200)
        subscriber = relay.subscriber(t.FIXES)
        feeders = [relay.feeder() for _ in range(len(SITES) + 1)]
        sent = time.time_ns() - 2 * 10**8
        for (session, chain), site in zip(feeders, [*SITES, (-33.9, 151.2, 10)]):
            session.send(*records(chain, site, sent))
        self.assert_fix(subscriber)
        self.assert_eventually(lambda: self.metric("fixes_total"), 1)
        self.assertEqual(self.metric('receivers{state="used"}'), 5, "Sydney is outside the region")

    def test_it_comes_back_after_losing_its_relay(self):
        (server, address), relay_key = self.listen(), t.Key()
        engine = self.start_engine(f"{address}={relay_key.text}")
        self.assertEqual(self.health(), 503)
        self.welcome(server, relay_key, t.MLAT).sock.close()
        session = self.welcome(server, relay_key, t.MLAT)
        sent = time.time_ns() - 2 * 10**8
        session.send(*(record for site in SITES for record in records(t.Chain(), site, sent)))
        self.assert_fix(session)
        self.assertEqual(self.metric("sessions_total"), 2)
        engine.send_signal(signal.SIGTERM)
        self.assertEqual(session.next(t.GOODBYE)[1][0], 3)
        self.assertEqual(engine.wait(PATIENCE), 0)

    def test_a_refusal_names_the_cure(self):
        flags = "--key", self.key_file(self.key), "--relay", Relay(self).address
        result = self.command("mlat", *flags, status=1)
        self.assertIn(f"--accept-mlat {self.key.text}", result.stderr)

    def test_a_metrics_port_in_use(self):
        address = self.listen()[1]
        flags = "--key", self.key_file(self.key), "--relay", f"{address}={self.key.text}"
        result = self.command("mlat", *flags, "--metrics", address, status=1)
        self.assertIn("--metrics", result.stderr)
