"""The harness against a mock relay: it sends what it should, and notices each kind of fault."""

import contextlib
import hashlib
import struct
import threading

import tally as t
from bench import BenchCase
from harness import squitter

SMALL_WORLD = ("--feeders", 10, "--rate", 40, "--seconds", 1, "--receptions", 20, "--flat-out")
SMALL_WORLD_BATCHES = 80
IMPATIENT = ("--patience", 3)


def unchanged(number, batch):
    return [batch]


class MockRelay:
    """Forwards to its subscribers whatever `tamper` makes of the nth batch."""

    def __init__(self, case, tamper=unchanged):
        self.key, self.tamper = t.Key(), tamper
        self.server, address = case.listen()
        self.flags = ("--relay", f"{address}={self.key.text}")
        self.lock, self.subscribers = threading.Lock(), []
        self.batches, self.descriptions = [], []
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                sock = self.server.accept()[0]
                threading.Thread(target=self.serve, args=(sock,), daemon=True).start()

    def serve(self, sock):
        with sock, contextlib.suppress(t.Closed, OSError):
            with self.lock:
                session = t.respond(sock, self.key)
                if session.next(t.HELLO)[1][4] == t.SUBSCRIBER:
                    self.subscribers.append(session)
                session.send(t.record(t.WELCOME, b"\0\1"))
            while True:
                kind, body = session.next(t.BATCH, t.INFO)
                with self.lock:
                    (self.forward if kind == t.BATCH else self.descriptions.append)(body)

    def forward(self, batch):
        self.batches.append(batch)
        for body in self.tamper(len(self.batches), batch):
            for subscriber in self.subscribers:
                subscriber.send(t.record(t.BATCH, body))

    def by_feeder(self):
        """The observations of each feeder's batches."""
        feeders = {}
        for batch in map(t.parse_batch, self.batches):
            feeders.setdefault(batch.key, []).append(batch.observations)
        return list(feeders.values())


def at_seventh(change):
    return lambda number, batch: change(batch) if number == 7 else [batch]


def flip(batch, at):
    return batch[:at] + bytes([batch[at] ^ 1]) + batch[at + 1 :]


def beast_frame(observation):
    form, counter, signal, data = observation
    fields = counter.to_bytes(6, "big") + bytes([signal]) + data
    return b"\x1a" + form + fields.replace(b"\x1a", b"\x1a\x1a")


class Faults(BenchCase):
    def run_with(self, tamper, *flags, status=1):
        return self.bench(*MockRelay(self, tamper).flags, *SMALL_WORLD, *flags, status=status)

    def test_a_lost_batch_is_noticed_for_each_subscriber(self):
        figures = self.run_with(at_seventh(lambda batch: []), "--raw", 2, *IMPATIENT)
        self.assert_faults(figures, lost=2)

    def test_a_doubled_batch_is_noticed_even_if_it_is_the_last(self):
        def double(number, batch):
            return [batch] * (2 if number in (7, SMALL_WORLD_BATCHES) else 1)

        self.assert_faults(self.run_with(double), doubled=2)

    def test_one_changed_bit_is_noticed(self):
        figures = self.run_with(at_seventh(lambda batch: [flip(batch, 110), batch]))
        self.assert_faults(figures, changed=1)

    def test_two_batches_that_swap_are_noticed(self):
        held = []

        def swap(number, batch):
            if number == 1:
                held.append(batch)
                return []
            return [batch, held.pop()] if held and held[0][:33] == batch[:33] else [batch]

        self.assert_faults(self.run_with(swap), reordered=1)

    def test_a_region_that_is_ignored_is_noticed(self):
        figures = self.run_with(unchanged, "--raw", 1, "--regional", 1)
        self.assertGreater(figures["misrouted"], SMALL_WORLD_BATCHES / 2)

    def test_a_deduplicated_stream_that_never_comes_is_noticed(self):
        figures = self.run_with(unchanged, "--raw", 1, "--dedup", 1, *IMPATIENT)
        self.assertGreater(figures["lost_messages"], 100)

    def test_other_feeders_on_a_named_relay_are_no_fault(self):
        figures = self.run_with(at_seventh(lambda batch: [t.Chain().batch(), batch]), status=0)
        self.assert_faults(figures)
        self.assertEqual(figures["foreign"], 1)


class Traffic(BenchCase):
    def sent(self, *flags):
        relay = MockRelay(self)
        figures = self.bench(*relay.flags, *flags)
        self.assert_faults(figures)
        self.assertEqual(figures["delivered"], len(relay.batches))
        return relay

    def test_the_world_is_validly_signed_and_chained(self):
        relay, last = self.sent(*SMALL_WORLD), {}
        self.assertEqual((len(relay.descriptions), len(relay.batches)), (10, SMALL_WORLD_BATCHES))
        for description in relay.descriptions:
            t.verify(t.INFO, description)
        for body in relay.batches:
            t.verify(t.BATCH, body)
            batch = t.parse_batch(body)
            self.assertEqual((batch.sequence, batch.previous), last.get(batch.key, (0, bytes(32))))
            last[batch.key] = (batch.sequence + 1, hashlib.blake2s(body).digest())

    def test_the_seed_alone_decides_the_world(self):
        def world(*flags):
            return sorted(self.sent(*SMALL_WORLD, *flags).by_feeder())

        signed_ahead = world("--seed", 5)
        self.assertEqual(world("--seed", 5, "--memory", 0), signed_ahead)
        self.assertNotEqual(world("--seed", 6), signed_ahead)

    def capture(self):
        """Two receivers that take turns every 0.2 s. Gives the path and what each heard."""
        chains, heard, entries = [t.Chain(), t.Chain()], [[], []], []
        for turn in range(8):
            heard[turn % 2].append([squitter(turn), squitter(100 + turn)])
            record = t.record(t.BATCH, chains[turn % 2].batch(heard[turn % 2][-1]))
            entries.append(struct.pack(">Q", 10**15 + turn * 200_000) + record)
        info = t.record(t.INFO, t.receiver_info(chains[0].key, (48.5, 11.25)))
        path = self.folder / "two.capture"
        path.write_bytes(b"TALYCAP\1" + struct.pack(">Q", 10**15) + info + b"".join(entries))
        return path, heard

    def test_a_capture_is_replayed_with_its_receivers_sites_and_timing(self):
        path, heard = self.capture()
        relay = MockRelay(self)
        figures = self.bench(*relay.flags, "--replay", path)
        self.assertEqual(sorted(relay.by_feeder()), heard)
        self.assertGreater(figures["seconds"], 1.2)
        sites = [struct.unpack_from(">ii", body, 42) for body in relay.descriptions]
        self.assertEqual(sites.count((485000000, 112500000)), 1)

    def test_a_capture_is_replayed_faster_as_more_or_fewer_feeders(self):
        path, heard = self.capture()
        flags = ("--replay", path, "--speed", 100)
        more = self.sent(*flags, "--feeders", 5, "--memory", 0).by_feeder()
        self.assertEqual(sorted(more), [heard[0]] * 3 + [heard[1]] * 2)
        self.assertEqual(self.sent(*flags, "--feeders", 1).by_feeder(), [sorted(sum(heard, []))])

    def test_a_beast_file_is_cut_into_seconds_and_sent_by_every_feeder(self):
        heard = [squitter(n, counter=1 + n * 1_200_000) for n in range(35)]
        path = self.folder / "some.beast"
        path.write_bytes(b"".join(map(beast_frame, heard)))
        feeders = self.sent("--replay", path, "--feeders", 3, "--flat-out").by_feeder()
        self.assertEqual([sum(batches, []) for batches in feeders], [heard] * 3)
        self.assertEqual(len(feeders[0]), 4)


class Errors(BenchCase):
    def assert_refused(self, flags, status, words):
        output, log = self.finish_bench(self.start_bench(*flags), status)
        self.assertEqual(output, "")
        self.assertIn(words, log)

    def test_each_mistake_is_named(self):
        (self.folder / "text").write_text("*8d4840d6202cc371c32ce0576098;\n")
        (self.folder / "empty").write_bytes(b"TALYCAP\1")
        server, address = self.listen()
        server.close()
        for flags, status, words in [
            (("--feeders", 0), 2, "--feeders"),
            (("--flat-out", "--dedup", 1), 2, "needs a raw subscriber"),
            (("--speed", 2), 2, "--replay"),
            (("--replay", self.folder / "none"), 1, "No such file"),
            (("--replay", self.folder / "text"), 1, "neither BEAST nor a capture"),
            (("--replay", self.folder / "empty"), 1, "holds no batch"),
            ((*SMALL_WORLD, "--program", self.folder / "none"), 1, "cannot run"),
            ((*SMALL_WORLD, "--relay", f"{address}={t.Key().text}"), 1, "Connection refused"),
            (("--feeders", 2, "--regional", 9), 1, "too few sites"),
        ]:
            with self.subTest(flags=flags):
                self.assert_refused(flags, status, words)
