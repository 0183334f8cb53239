"""SIGTERM in the midst of traffic, and more shards than CPUs."""

import contextlib
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import tally as t
from machine import ACCEPTED, LINKS, ConfinedRelay, MachineCase, publish


def read_to_goodbye(session):
    bodies = []
    while (record := session.next(t.BATCH, t.RELAY_BATCH, t.GOODBYE))[0] != t.GOODBYE:
        bodies.append(record[1])
    session.sock.close()
    return bodies, record[1][0]


def messages_in(batches):
    return sorted(seen.data for batch in batches for seen in t.parse_batch(batch).observations)


class Stopping(MachineCase):
    alone = True

    def feed_until_cut_off(self, feeder, chain, sent):
        """It takes no notice of Goodbye."""
        with contextlib.suppress(OSError):
            while not self.over.wait(0.004):
                sent.append(publish(feeder, chain))

    def stop_under_load(self, shards, with_stalled):
        self.over, peer = threading.Event(), t.Key()
        flags = ("--max-feeder-bytes-per-sec", 0, "--accept-relay", peer.text)
        relay = ConfinedRelay(self, "--shards", shards, *flags)
        feeders = [(*relay.feeder(), []) for _ in range(4)]
        readers = [relay.subscriber(), relay.join(t.RELAY, peer), relay.subscriber(t.DEDUP)]
        if with_stalled:
            relay.subscriber()
        # Nobody reads yet, and this is more than the sockets hold.
        for feeder, chain, sent in feeders * 32:
            sent.append(publish(feeder, chain, padding=60_000))
        with ThreadPoolExecutor(len(feeders) + len(readers)) as pool:
            try:
                for feeder in feeders:
                    pool.submit(self.feed_until_cut_off, *feeder)
                self.assert_eventually(lambda: relay.metric(ACCEPTED) > 200, True)
                accepted, began = relay.metric(ACCEPTED), time.monotonic()
                relay.process.terminate()
                self.await_log(relay.process, "stopping")
                raw, linked, deduplicated = pool.map(read_to_goodbye, readers)
                self.assertEqual(relay.process.wait(5), 0)
                self.assertLess(time.monotonic() - began, 5)
            finally:
                self.over.set()

        self.assertEqual({raw[1], linked[1], deduplicated[1]}, {t.LEAVING})
        self.assertGreater(len(raw[0]), accepted)
        self.assertTrue(sorted(raw[0]) == sorted(linked[0]))
        self.assertTrue(messages_in(raw[0]) == messages_in(deduplicated[0]))
        for _, chain, sent in feeders:
            its = [batch for batch in raw[0] if batch[1:33] == chain.key.public]
            self.assertTrue(its == sent[: len(its)])

    def test_every_accepted_batch_is_forwarded(self):
        self.stop_under_load(shards=2, with_stalled=False)

    def test_a_stalled_subscriber_does_not_hold_it_up(self):
        self.stop_under_load(shards=4, with_stalled=True)


class Crowded(MachineCase):
    alone = True

    def test_eight_shards_on_two_cpus_with_churn_a_link_and_every_stream(self):
        two_cpus = ("taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2])))
        key, engine_chain = t.Key(), t.Chain(kind=t.POSITIONS)
        accepted = ("--accept-relay", key.text, "--accept-mlat", engine_chain.key.text)
        near = ConfinedRelay(self, "--shards", 8, *accepted, under=two_cpus)
        upstream = ("--upstream", near.address)
        far = ConfinedRelay(self, "--shards", 8, *upstream, key=key, under=two_cpus)
        near.await_metric(LINKS, 1)
        engine = near.join(t.MLAT, engine_chain.key, t.subscribe(0))
        watcher, fixes = far.subscriber(t.FIXES), []
        bench = self.start_bench(
            *("--json", "--relay", near.address, "--subscribe-at", far.address),
            *("--feeders", 150, "--rate", 400, "--seconds", 3, "--receptions", 50),
            *("--raw", 2, "--regional", 8, "--region-sets", 8, "--churn", 30),
        )
        while bench.poll() is None:
            fixes.append(t.positions(engine_chain, (45.5, 9.2)))
            engine.send(t.record(t.POSITIONS, fixes[-1]))
            near.subscriber(t.RAW | t.DEDUP | t.FIXES).sock.close()
            near.metric(ACCEPTED)
            time.sleep(0.1)
        figures = json.loads(self.finish_bench(bench)[0])
        self.assert_faults(figures)
        self.assertGreater(figures["restarts"], 20)
        self.assertEqual(watcher.take(t.POSITIONS, len(fixes)), fixes)
