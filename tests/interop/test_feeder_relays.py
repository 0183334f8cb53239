"""How `tallyho feed` chooses, obeys and survives its relays."""

import re
import socket
import struct
import time

import tally as t
from feeder import FeederCase, MockRelay, hints, issued_ms
from formats import beast
from harness import squitter


class Relays(FeederCase):
    def test_every_relay_gets_the_same_chain_and_is_named_in_the_description(self):
        other = MockRelay(self)
        self.feed("--relay", other.address)
        other.welcome()
        self.source.sendall(beast(squitter(1)))
        self.assertEqual(self.session.take(t.BATCH, 1), other.session.take(t.BATCH, 1))
        self.assertEqual(self.info[-129:-64], b"\2" + self.relay_key.public + other.key.public)

    def test_a_stuck_relay_delays_no_other(self):
        stuck, mute = MockRelay(self), MockRelay(self)
        stuck.server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        others = ("--relay", stuck.address, "--relay", mute.address)
        self.feed(*others, "--ceiling", 10**9, "--report-every", 1)
        stuck.welcome()
        burst = beast(squitter(1)) * 4080
        for _ in range(80):
            self.source.sendall(burst)
            self.session.take(t.BATCH, 1)
            self.session.collect(0.001)
        self.await_log(f"{stuck.place}: .* not sent as it is not reading")
        self.assertNotIn("lost", self.log.read_text())

    def test_a_relay_that_accepts_and_closes_is_tried_ever_less_often(self):
        self.feed()
        times = [time.monotonic()]
        self.session.sock.close()
        self.welcome(self.server, self.relay_key, t.FEEDER).sock.close()
        times.append(time.monotonic())
        self.accept(self.server).close()
        times.append(time.monotonic())
        self.await_log("closed during the handshake.*next try in [34] s")
        self.assertGreater(times[1] - times[0], 0.7)
        self.assertGreater(times[2] - times[1], 1.4)

    def test_a_rate_limit_thins_that_relay_alone(self):
        slow = MockRelay(self)
        self.feed("--relay", slow.address)
        slow.welcome().send(t.record(t.RATE_LIMIT, struct.pack(">II", 1000, 60000)))
        self.source.sendall(beast(squitter(1)))
        self.assertEqual(self.await_receptions(1, slow.session), self.await_receptions(1))
        self.source.sendall(beast(squitter(1)) * 8000)
        self.assertEqual(len(self.await_receptions(8000)), 8000)
        sent = sum(len(body) for _, body in slow.session.collect(0.5, t.BATCH))
        self.assertTrue(10_000 < sent < 70_000, sent)

    def test_hints_fill_only_the_free_slots(self):
        hinted = [MockRelay(self) for _ in range(5)]
        self.feed("--relays", 3)
        self.session.send(t.record(t.RELAY_LIST, hints(*hinted)))
        info = self.session.next(t.INFO)[1]
        self.assertGreater(issued_ms(info), issued_ms(self.info))
        chosen = [relay for relay in hinted if relay.key.public in info]
        self.assertEqual(len(chosen), 2)
        for relay in hinted:
            relay.welcome() if relay in chosen else self.assert_not_dialled(relay.server, 0.3)

    def test_a_redirect_moves_another_relay_but_not_home(self):
        first, second = MockRelay(self), MockRelay(self)
        self.feed("--relays", 2, "--relay", first.address)
        first.welcome().send(t.record(t.REDIRECT, bytes(4) + hints(second)))
        started = time.monotonic()
        self.session.send(t.record(t.REDIRECT, struct.pack(">I", 3) + hints()))
        second.welcome()
        self.welcome(self.server, self.relay_key, t.FEEDER)
        self.assertGreaterEqual(time.monotonic() - started, 3)
        self.assert_not_dialled(first.server, 0.1)


class State(FeederCase):
    def setUp(self):
        super().setUp()
        self.home, self.state = MockRelay(self), self.folder / "new/state"
        self.cache = self.state / "feeder.relays"

    def run_feeder(self):
        flags = ("--state", self.state, "--relays", 2, "--source", self.listen()[1])
        self.launch("--home", self.home.address, *flags)
        return self.home.welcome()

    def test_the_key_and_the_anchor_outlast_a_restart(self):
        hinted = [MockRelay(self) for _ in range(8)]
        session = self.run_feeder()
        session.send(t.record(t.RELAY_LIST, hints(*hinted)))
        info = session.next(t.INFO)[1]
        (anchor,) = [relay for relay in hinted if relay.key.public in info]
        anchor.welcome()
        time.sleep(1.5)  # the anchor is chosen on the next second
        for _ in range(2):
            self.stop(self.process)
            self.assertEqual(self.run_feeder().peer, session.peer)
            anchor.welcome()
        self.assertEqual(len(list(self.state.iterdir())), 2)

        self.stop(self.process)
        self.home = MockRelay(self)
        self.run_feeder()
        self.assertNotIn(anchor.key.public, self.home.info, "it came by the old home")

    def test_issued_ms_does_not_fall_when_the_clock_has(self):
        self.state.mkdir(parents=True)
        self.cache.write_text(f"tallyho relays 1\nissued_ms {2**50}\n")
        for step in 1, 2:
            self.run_feeder()
            self.assertEqual(issued_ms(self.home.info), 2**50 + step)
            self.stop(self.process)

    def test_a_power_cut_would_find_the_file_ahead_of_each_description(self):
        self.run_feeder()
        stored = int(re.search(r"issued_ms (\d+)", self.cache.read_text())[1])
        self.assertGreater(stored, issued_ms(self.home.info))
        self.stop(self.process)
        self.run_feeder()
        self.assertAlmostEqual(issued_ms(self.home.info) / 1000, time.time(), delta=60)

    def test_a_second_feeder_does_not_sign_with_the_key_of_the_first(self):
        self.run_feeder()
        flags = ("--state", self.state, "--source", self.listen()[1], "--home", self.home.address)
        self.assertIn("its own --state", self.command("feed", *flags, status=1).stderr)

    def test_a_damaged_cache_costs_a_warning(self):
        self.state.mkdir(parents=True)
        self.cache.write_bytes(bytes(100))
        self.run_feeder()
        self.await_log("starting without the relay cache")
