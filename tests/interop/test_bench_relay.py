"""The real relay under the harness: each scenario, at a small size, loses nothing."""

import json
import subprocess

import tally as t
from bench import BenchCase, is_sanitized
from harness import TALLYHO, Relay, free_port, shared_data

SMALL_WORLD = ("--feeders", 200, "--rate", 400, "--seconds", 1, "--receptions", 50)
SMALL_WORLD_BATCHES = 1000
ACCEPTED = 'tallyho_batches_total{result="accepted"}'
HAPROXY = """
defaults
    mode tcp
    timeout connect 1s
    timeout client 3m
    timeout server 3m
    retries 3
    option redispatch 1
listen tally
    bind 127.0.0.1:{port}
    balance roundrobin
    default-server source 127.0.0.99 send-proxy-v2
    server one 127.0.0.1:{ports[0]}
    server two 127.0.0.1:{ports[1]}
"""


class Scenarios(BenchCase):
    def intact(self, *flags):
        figures = self.bench(*SMALL_WORLD, "--shards", 2, *flags)
        self.assert_faults(figures)
        return figures

    def test_the_table_has_the_ratio_and_the_verdict(self):
        table, _ = self.finish_bench(self.start_bench(*SMALL_WORLD, "--flat-out"))
        self.assertRegex(table, r"the plain stack to the relay +\d+\.\d\d\n")
        self.assertIn("Nothing was lost, doubled or changed.", table)

    def test_raw_and_regional_subscribers_get_just_their_own(self):
        figures = self.intact("--raw", 3, "--regional", 40, "--flat-out")
        self.assertTrue(3 * SMALL_WORLD_BATCHES < figures["delivered"] < 6 * SMALL_WORLD_BATCHES)
        ratio = figures["plain_us"] / figures["relay_us"]
        self.assertAlmostEqual(figures["ratio"], ratio, delta=0.02)

    def test_each_of_64_region_sets_gets_every_message_of_its_region(self):
        figures = self.intact("--region-sets", 64)
        self.assertTrue(0 < figures["messages"] < figures["receptions"] / 10)

    def test_without_a_subscriber_the_relay_accepts_every_batch(self):
        self.assertEqual(self.intact("--raw", 0)["unaccepted"], 0)

    def test_the_world_arrives_over_one_link(self):
        self.assertEqual(self.intact("--link", "--flat-out")["delivered"], SMALL_WORLD_BATCHES)

    def test_a_storm_and_churn_cost_nobody_a_batch(self):
        churn = ("--churn", 40, "--visitors", 40)
        figures = self.intact("--storm", 500, *churn, "--seconds", 2, "--every", 1)
        self.assertGreater(figures["visitors"], 20)
        self.assertGreater(figures["storm_seconds"], 0)
        self.assertGreater(figures["restarts"], 20)
        self.assertGreater(figures["timeline"][1]["memory_mib"], 1)

    def test_a_capture_made_by_sub_is_replayed_whole(self):
        relay, path = Relay(self), self.folder / "world.capture"
        with path.open("wb") as file:
            recorder = self.start("sub", relay.address, "--format", "capture", stdout=file)
        self.assert_eventually(lambda: relay.metric('tallyho_sessions{role="subscriber"}'), 1)
        first = self.bench(*SMALL_WORLD, "--flat-out", "--relay", relay.address)
        self.assert_eventually(lambda: count_batches(path), SMALL_WORLD_BATCHES)
        recorder.terminate()
        recorder.wait()
        again = self.bench("--replay", path, "--speed", 2)
        self.assert_faults(again)
        for name in ("feeders", "delivered", "receptions"):
            self.assertEqual(again[name], first[name])


def count_batches(path):
    capture, at, count = path.read_bytes(), 8, 0
    while at + 11 <= len(capture):
        count += capture[at + 8] == t.BATCH
        at += 11 + int.from_bytes(capture[at + 9 : at + 11], "big")
    return count


class RealTraffic(BenchCase):
    alone = True

    def test_a_busy_receiver_as_2000_feeders_arrives_whole(self):
        path = shared_data("beast/aeromux-readsb.beast")
        feeders = 200 if is_sanitized() else 2000  # 2,000 send a gigabyte
        figures = self.bench("--replay", path, "--feeders", feeders, "--flat-out", "--memory", 256)
        self.assert_faults(figures)
        self.assertEqual(figures["receptions"], feeders * 23778)
        self.assertEqual(figures["delivered"], figures["batches"])


class BehindHaproxy(BenchCase):
    def start_haproxy(self, ports):
        port, config = free_port(), self.folder / "haproxy.cfg"
        config.write_text(HAPROXY.format(port=port, ports=ports))
        command = ["/usr/sbin/haproxy", "-db", "-n", "400", "-f", config]
        self.addCleanup(self.enterContext(subprocess.Popen(command)).kill)
        self.dial_when_open(port).close()
        return port

    def test_feeders_carry_on_when_one_of_two_linked_relays_is_killed(self):
        shared, doomed_key, doomed_port = t.Key(), t.Key(), free_port()
        both = ("--key", self.key_file(shared), "--proxy-from", "127.0.0.99")
        survivor = Relay(self, *both, "--accept-relay", doomed_key.text)
        command = [*TALLYHO, "relay", "--key", self.key_file(doomed_key), *both, "--metrics", "off"]
        command += ["--listen", f"127.0.0.1:{doomed_port}", "--upstream", survivor.address]
        doomed = self.enterContext(subprocess.Popen(command))
        self.addCleanup(doomed.kill)
        self.assert_eventually(lambda: survivor.metric('tallyho_sessions{role="relay"}'), 1)
        front = self.start_haproxy([doomed_port, survivor.port])

        bench = self.start_bench(
            *("--json", "--feeders", 100, "--rate", 400, "--seconds", 4, "--receptions", 50),
            *("--relay", f"127.0.0.1:{front}={shared.text}", "--subscribe-at", survivor.address),
            "--reconnect",
        )
        self.assert_eventually(lambda: survivor.metric(ACCEPTED) >= 200, True)
        on_survivor = survivor.metric('tallyho_sessions{role="feeder"}')
        doomed.kill()
        figures = json.loads(self.finish_bench(bench)[0])

        self.assert_faults(figures)
        self.assertTrue(0 < on_survivor < 100)
        self.assertEqual(figures["breaks"], 100 - on_survivor)
        self.assertEqual(figures["delivered"] + figures["lost_in_breaks"], figures["batches"])
        self.assertLess(figures["lost_in_breaks"], figures["batches"] / 4)
