"""Too little locked memory, too few descriptors, too little memory and a full disk."""

import json
import os
import resource
import subprocess
from pathlib import Path

import tally as t
from bench import is_sanitized
from harness import PATIENCE, free_port, squitter
from machine import ACCEPTED, LINKS, ConfinedRelay, MachineCase, ended, need, need_plain_build
from machine import publish

MIB = 1 << 20
# It may read any file, since the checkout can lie in root's home.
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
AS_NOBODY += ("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")


class LockedMemory(MachineCase):
    def test_an_ordinary_user_can_start_and_restart_the_most_shards_in_8_mb(self):
        under = ("prlimit", f"--memlock={8 * MIB}", *(AS_NOBODY if os.getuid() == 0 else ()))
        need(*under)
        for shards in [32] if is_sanitized() else [256, 64, 64]:
            relay = ConfinedRelay(self, "--shards", shards, under=under)
            self.assert_forwards(relay)
            self.stop(relay.process)


class Descriptors(MachineCase):
    def test_a_full_relay_still_says_why_and_takes_links(self):
        peer = t.Key()
        flags = ("--shards", 2, "--accept-relay", peer.text)
        relay = ConfinedRelay(self, *flags, under=("prlimit", "--nofile=128"))
        feeders = [relay.feeder() for _ in range(int(relay.metric("tallyho_max_connections")))]
        with self.assertRaises(t.Refused) as refusal:
            relay.feeder()
        self.assertEqual(refusal.exception.reason, t.FULL)
        link = relay.join(t.RELAY, peer)
        batch = publish(*feeders[-1])
        self.assertEqual(link.next(t.BATCH)[1], batch)

    def test_silent_connections_leave_room_for_metrics_and_upstreams(self):
        (server, place), peer = self.listen(), t.Key()
        flags = ("--shards", 2, "--upstream", f"{place}={peer.text}")
        relay = ConfinedRelay(self, *flags, under=("prlimit", "--nofile=128"))
        first_try, feeder = self.accept(server), relay.feeder()
        silent = [relay.dial() for _ in range(120)]
        self.await_log(relay.process, "the descriptor limit is reached (ulimit -n")
        first_try.close()
        self.assert_resting(relay.process)
        link = self.welcome(server, peer, t.RELAY)
        relay.await_metric(LINKS, 1)
        batch = publish(*feeder)
        self.assertEqual(link.next(t.BATCH)[1], batch)
        for sock in silent:
            sock.close()
        self.assert_forwards(relay)

    def test_with_none_left_at_all_it_waits_and_recovers(self):
        relay = ConfinedRelay(self, "--shards", 2)
        reader, feeder, pid = relay.subscriber(), relay.feeder(), relay.process.pid
        used = set(map(int, os.listdir(f"/proc/{pid}/fd")))
        lowest_free = min(set(range(len(used) + 1)) - used)
        usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (lowest_free, usual[1]))
        waiting, scrape = relay.dial(), self.dial(relay.metrics_port)
        scrape.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        self.await_log(relay.process, "Too many open files")
        self.assert_resting(relay.process)
        batch = publish(*feeder)
        self.assertEqual(reader.next(t.BATCH)[1], batch)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
        self.assertEqual(t.greet(t.handshake(waiting, t.Key(), relay.key.public), t.hello(1)), 1)
        self.assertIn(b" 200 ", scrape.recv(100))


def in_group_of(limit):
    """Shows a process this limit as that of its control group. Nothing enforces it."""
    groups = "/sys/fs/cgroup"
    script = f'mount -t tmpfs none {groups} && echo "$0" >{groups}/memory.max && exec "$@"'
    return ("unshare", "--mount", "sh", "-c", script, str(limit))


def huge_description():
    key = t.Key()
    return t.record(t.INFO, key.sign(t.INFO, t.receiver_info(key)[:-64] + bytes(65_000)))


def base_cell(number):
    return 0x8001FFFFFFFFFFF | number << 45


class Memory(MachineCase):
    def fill_every_table(self, under):
        """With default settings: every region set, a stalled reader, and 160 MB under new keys."""
        need_plain_build("needs far more memory than the cap")
        need(*under)
        peer = t.Key()
        relay = ConfinedRelay(self, "--accept-relay", peer.text, under=under)
        for number in range(63):
            relay.subscriber(t.DEDUP, [base_cell(15), base_cell(50 + number)])
        feeder, chain = relay.feeder(site=(45.46, 9.19))
        feeder.send(t.record(t.BATCH, chain.batch([squitter(n) for n in range(2500)])))
        relay.await_metric("tallyho_dedup_messages_total", 63 * 2500)
        relay.subscriber()
        link = relay.join(t.RELAY, peer)
        for _ in range(2500):
            link.send(huge_description())
        relay.await_metric('tallyho_descriptions_total{result="accepted"}', 2501)
        relay.await_metric(ended("fell_behind"), 1)
        self.assertGreater(relay.metric("tallyho_receivers_evicted_total"), 0)
        self.assert_forwards(relay)
        return relay

    def test_it_stays_within_the_limit_of_its_control_group(self):
        relay = self.fill_every_table(in_group_of(128 * MIB))
        status = Path(f"/proc/{relay.process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) << 10
        self.assertLess(peak, 128 * MIB)
        self.assertEqual(relay.metric("tallyho_shards"), 1)

    def test_it_keeps_serving_under_a_limit_on_its_address_space(self):
        self.fill_every_table(("prlimit", f"--as={384 * MIB}"))

    def test_a_limit_that_leaves_no_room_gives_one_line(self):
        need_plain_build("needs far more memory than the cap")
        flags = ("--listen", f"127.0.0.1:{free_port()}", "--metrics", "off", "--shards", 16)
        flags += ("--key", self.key_file(t.Key()))
        relay = self.launch("relay", *flags, under=("prlimit", f"--data={64 * MIB}"))
        self.assert_fails(relay, "out of memory; allow the process more")


class FullDisk(MachineCase):
    def setUp(self):
        super().setUp()
        mounted = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=64k none "$0" && "$@"')
        (disk := self.folder / "disk").mkdir()
        need(*mounted, disk)
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        holder = self.enterContext(subprocess.Popen([*mounted, disk, "cat"], bufsize=0, **pipes))
        holder.stdin.write(b"\n")
        holder.stdout.readline()
        self.capture = Path(f"/proc/{holder.pid}/root{disk}/capture")

    def overflow(self, relay, recorder):
        feeder = relay.feeder()
        sent = [publish(*feeder, padding=10_000) for _ in range(10)]
        self.assertEqual(recorder.wait(PATIENCE), 1)
        self.assertRegex(recorder.log.read_text(), "cannot write .*: No space left on device")
        read = self.command("inspect", self.capture, "--format=json")
        self.assertIn("cut off", read.stderr)
        sequences = [json.loads(line)["sequence"] for line in read.stdout.splitlines()]
        self.assertEqual(sequences, list(range(65536 // len(sent[0]))))
        relay.await_metric(ACCEPTED, len(sent))
        self.assert_forwards(relay)

    def test_sub_says_so_and_what_it_wrote_still_reads(self):
        relay = ConfinedRelay(self, "--shards", 1)
        with self.capture.open("wb") as file:
            recorder = self.launch("sub", relay.address, "--format=capture", stdout=file)
        self.await_log(recorder, "subscribed")
        self.overflow(relay, recorder)

    def test_ctl_says_so_and_what_it_wrote_still_reads(self):
        admin = ("--admin", f"127.0.0.1:{free_port()}", "--secret", self.folder / "secret")
        self.command("secret", self.folder / "secret")
        relay = ConfinedRelay(self, "--shards", 1, *admin)
        recorder = self.launch("ctl", *admin, "capture", self.capture)
        self.await_log(recorder, "capturing")
        self.overflow(relay, recorder)
        relay.await_metric("tallyho_captures", 0)
