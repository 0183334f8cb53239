"""Real traffic through the real commands: decoder, feeder, relay, subscriber, decoder."""

import time

import tally as t
from dump1090 import Dump1090, aircraft_in
from feeder import FeederCase
from formats import beast, receptions_in, records_in
from harness import Relay, free_port, shared_data, squitter

# Made for these tests: aircraft 4CA123 says that it is TALLY1.
IDENTIFICATION = t.Observation(b"3", 1000, 90, bytes.fromhex("8d4ca1232050130c671820cb596c"))


class Pipeline(FeederCase):
    def setUp(self):
        super().setUp()
        self.beast_out = free_port()
        flags = ("--max-feeder-bytes-per-sec", 0, "--beast-out", f"127.0.0.1:{self.beast_out}")
        self.relay = Relay(self, *flags)

    def sub(self, name, *flags):
        """Returns the file that the subscriber writes."""
        path, self.log = self.folder / name, self.folder / f"{name}.log"
        with open(path, "wb") as out, open(self.log, "wb") as log:
            self.start("sub", self.relay.address, "--format", name, *flags, stdout=out, stderr=log)
        self.await_log("subscribed")
        return path

    def feed_from(self, *flags):
        self.launch("--home", self.relay.address, "--ceiling", 10**7, *flags)
        self.await_log("feeding home relay")

    def play(self, data, flag="--source"):
        self.capture = self.sub("capture")
        server, place = self.listen()
        self.feed_from("--source", "off", flag, place)
        self.accept(server).sendall(data)

    def captured(self):
        batches = [body for kind, body in records_in(self.capture.read_bytes()) if kind == t.BATCH]
        return [seen for body in batches for seen in t.parse_batch(body).observations]

    def await_captured(self, count):
        self.assert_eventually(lambda: len(self.captured()), count)
        summary = self.command("inspect", self.capture).stdout
        self.assertIn(f" {count} receptions, 1 description.", summary)
        return self.captured()

    def play_beast(self, name, count):
        data = shared_data(f"beast/{name}.beast").read_bytes()
        self.output = self.sub("beast")
        self.play(data)
        self.assertTrue(self.await_captured(count) == receptions_in(data))
        self.assert_eventually(lambda: len(receptions_in(self.output.read_bytes())), count)
        return data

    def assert_aircraft(self, original, relayed, count, located):
        found = aircraft_in(self, relayed)
        self.assertEqual(tuple(map(len, found)), (count, located))
        self.assertEqual(found, aircraft_in(self, original))

    def test_adsbmap(self):
        data = self.play_beast("adsbmap-2026", 4600)
        self.assert_aircraft(data, self.output.read_bytes(), 31, 21)

    def test_mlatrust(self):
        data = self.play_beast("mlatrust-2023", 2827)
        self.assertEqual(sum(seen.format == b"1" for seen in self.captured()), 866)
        self.assert_aircraft(data, self.output.read_bytes(), 35, 24)
        self.assertNotIn("warning", self.log.read_text())

    def test_aeromux_with_its_two_radios(self):
        self.play_beast("aeromux-readsb", 23778)
        self.await_log("mixed clocks")
        self.assertLess(len(records_in(self.capture.read_bytes())), 25)

    def test_planewatch_is_refused_as_an_aggregate(self):
        self.play(shared_data("beast/planewatch-1k.beast").read_bytes())
        self.await_log("names two receivers, so it is an aggregate")
        time.sleep(1.3)
        self.assertEqual(self.captured(), [])

    def assert_uat(self, name, downlinks, uplinks):
        text = shared_data(f"uat/{name}.uat").read_text()
        self.play(text.encode(), "--uat")
        formats = [seen.format for seen in self.await_captured(downlinks + uplinks)]
        self.assertEqual((formats.count(b"D"), formats.count(b"U")), (downlinks, uplinks))
        lines = self.command("inspect", self.capture, "--format", "uat").stdout.splitlines()
        expected = [line.split(";")[0] for line in text.splitlines() if line[:1] in ("-", "+")]
        self.assertTrue([line.split(";")[0] for line in lines] == expected)

    def test_dump978_sample(self):
        self.assert_uat("dump978-sample", 439, 704)

    def test_fisb(self):
        self.assert_uat("fisb-tg30", 0, 963)
        self.assertTrue(all(seen.counter and seen.signal for seen in self.captured()))

    def test_a_running_dump1090_as_the_source_and_another_as_the_reader(self):
        source, judge = Dump1090(self), Dump1090(self)
        output = self.sub("avr", "--streams", "dedup", "--region", "45.5,9.2,50km")
        elsewhere = self.sub("json", "--region", "46.5,9.2,50km")
        site = ("--lat", "45.9N", "--lon", "9.2E", "--alt", "400ft")
        self.feed_from("--source", f"localhost:{source.beast_out}", *site)
        self.await_log("reading the source")
        time.sleep(0.3)
        source.send(beast(IDENTIFICATION) * 3)
        self.assert_eventually(output.read_text, f"*{IDENTIFICATION.data.hex().upper()};\n")
        judge.send_avr(output.read_bytes() * 2)
        self.assertEqual(judge.aircraft()[0], {"4ca123"})
        self.assertEqual(judge.report()["aircraft"][0]["flight"].strip(), "TALLY1")
        self.assertEqual(elsewhere.read_text(), "")

    def test_beast_out_merges_50_feeders(self):
        data = shared_data("beast/adsbmap-2026.beast").read_bytes()
        heard, output = receptions_in(data), self.dial_when_open(self.beast_out)
        feeders = [self.relay.feeder() for _ in range(50)]
        raw = self.relay.subscriber()
        # In step, a second's worth at a time: a decoder distrusts positions far out of order.
        for at in range(0, len(heard), 150):
            part = heard[at : at + 150]
            packed = b"".join(map(t.pack_observation, part))
            for session, chain in feeders:
                session.send(t.record(t.BATCH, chain.packed_batch(len(part), packed)))
            raw.take(t.BATCH, len(feeders))
        session, chain = feeders[0]
        end, merged = squitter(1, 0, 0), b""
        session.send(t.record(t.BATCH, chain.batch([end])))
        while beast(end) not in merged:
            self.assertTrue(more := output.recv(1 << 20), "the relay closed the connection")
            merged += more
        messages = [seen.data for seen in receptions_in(merged)[:-1]]
        self.assertEqual(set(messages), {seen.data for seen in heard})
        self.assertLess(len(messages), 2 * len(heard))
        self.assertEqual(tuple(map(len, aircraft_in(self, merged))), (31, 21))
