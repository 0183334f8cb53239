"""Clocks step, by libfaketime. The monotonic one steps only to pass a long wait."""

import json
import os
import subprocess
import time
from pathlib import Path

import tally as t
from feeder import MockRelay, issued_ms
from harness import squitter
from machine import ConfinedRelay, MachineCase, ended, need_plain_build, publish

DAY = 86_400
STEPS = [400 * DAY, -400 * DAY, 1000 - int(time.time()), 0]


class ClockSteps(MachineCase):
    def setUp(self):
        super().setUp()
        need_plain_build("must be the first library to load")
        self.setting = self.folder / "faketime"
        self.step_to(0)
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        self.stepping = os.environ | {
            # With libc's malloc, since libfaketime and jemalloc each call the other as they start.
            "LD_PRELOAD": f"{library} libc.so.6",
            "FAKETIME_TIMESTAMP_FILE": str(self.setting),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }

    def step_to(self, offset):
        (self.folder / "next").write_text(f"{offset:+d}\n")
        (self.folder / "next").replace(self.setting)

    def assert_stamped(self, batch, offset):
        self.assertAlmostEqual(batch.wall_ms / 1000, time.time() + offset, delta=30)

    def test_the_relay_drops_nobody_and_holds_nothing_back(self):
        relay = ConfinedRelay(self, "--shards", 2, env=self.stepping)
        raw, deduplicated, feeder = relay.subscriber(), relay.subscriber(t.DEDUP), relay.feeder()
        for number, offset in enumerate(STEPS):
            self.step_to(offset)
            batch = publish(*feeder)
            self.assertEqual(raw.next(t.BATCH)[1], batch)
            kept = t.parse_batch(deduplicated.next(t.RELAY_BATCH)[1])
            self.assertEqual(kept.sequence, number)
            self.assert_stamped(kept, offset)
            time.sleep(1.1 if offset > 0 else 0)  # deadlines are looked at once a second
        self.assertEqual(relay.metric(ended("timeout")), 0)

    def test_the_feeder_keeps_its_session_its_chain_and_its_pace(self):
        relay, (decoder, place) = ConfinedRelay(self, "--shards", 1), self.listen()
        reader = relay.subscriber()
        self.launch("feed", "--source", place, "--home", relay.address, env=self.stepping)
        source = self.accept(decoder)
        self.assertAlmostEqual(issued_ms(reader.next(t.INFO)[1]) / 1000, time.time(), delta=30)
        for number, offset in enumerate(STEPS):
            self.step_to(offset)
            heard = squitter(number, counter=1000 + number)
            source.sendall(b"\x1a3" + heard.counter.to_bytes(6, "big") + b"Z" + heard.data)
            batch = t.parse_batch(reader.next(t.BATCH)[1])
            self.assertEqual((batch.sequence, batch.observations), (number, [heard]))
            self.assert_stamped(batch, offset)
        self.assertEqual(relay.metric("tallyho_connections_total"), 2)

    def test_sub_does_not_blame_the_relay_for_the_time_that_its_reader_took(self):
        relay, chain = MockRelay(self), t.Chain()
        both_clocks = self.stepping | {"FAKETIME_DONT_FAKE_MONOTONIC": "0"}
        sub = self.launch("sub", relay.address, env=both_clocks, stdout=subprocess.PIPE)
        output = self.enterContext(sub.stdout)
        session = self.welcome(relay.server, relay.key, t.SUBSCRIBER)
        session.send(t.record(t.BATCH, chain.batch([squitter(1)] * 2000)))
        output.read(1)
        self.step_to(200)
        output.readline()
        session.next(t.HEARTBEAT)
        session.send(t.record(t.BATCH, chain.batch()))
        self.assertEqual(json.loads(output.readline())["sequence"], 1)
