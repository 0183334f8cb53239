"""Linked relays, each in a network namespace of its own, with loss, a partition and a kill."""

import contextlib
import ctypes
import os
import subprocess
import time

import tally as t
from machine import LINKS, ConfinedRelay, MachineCase, need, publish

CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)
OWN_NAMESPACE = "/proc/thread-self/ns/net"
PORT = 10900


def check(result):
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextlib.contextmanager
def returning():
    with open(OWN_NAMESPACE) as home:
        try:
            yield
        finally:
            check(LIBC.setns(home.fileno(), CLONE_NEWNET))


class Host:
    """The namespace has no name, and ends with the test."""

    def __init__(self, case, number):
        self.name, self.address, self.key = f"host{number}", f"192.0.2.{number}", t.Key()
        self.contact = f"{self.address}:{PORT}={self.key.text}"
        with returning():
            check(LIBC.unshare(CLONE_NEWNET))
            self.namespace = case.enterContext(open(OWN_NAMESPACE))
        self.run("ip", "link set lo up")
        self.run("nft", "add table net; add chain net in { type filter hook input priority 0; }")

    @contextlib.contextmanager
    def entered(self):
        with returning():
            check(LIBC.setns(self.namespace.fileno(), CLONE_NEWNET))
            yield

    def run(self, program, words):
        with self.entered():
            return subprocess.check_output([f"/usr/sbin/{program}", *words.split()], text=True)

    def wire_to(self, other):
        there = f"/proc/{os.getpid()}/fd/{other.namespace.fileno()}"
        self.run("ip", f"link add {other.name} type veth peer name {self.name} netns {there}")
        for near, far in ((self, other), (other, self)):
            near.run("ip", f"address add {near.address} peer {far.address} dev {far.name}")
            near.run("ip", f"link set {far.name} gso_max_segs 1 up")

    def lose(self, percent, sender):
        chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        self.run("nft", f"add rule net in iifname {sender.name} {chance} counter drop")

    def heal(self):
        """Returns how many packets were lost."""
        lost = int(self.run("nft", "list chain net in").split("packets")[1].split()[0])
        self.run("nft", "flush chain net in")
        return lost


class HostedRelay(ConfinedRelay):
    def __init__(self, case, host, dials=(), accepts=()):
        self.host = host
        flags = [f"--upstream={other.contact}" for other in dials]
        flags += [f"--accept-relay={other.key.text}" for other in accepts]
        flags += ["--shards=2", "--max-feeder-bytes-per-sec=0"]
        with host.entered():
            super().__init__(case, *flags, key=host.key, port=PORT, host="0.0.0.0")

    def dial(self):
        with self.host.entered():
            return super().dial()

    def metric(self, series):
        with self.host.entered():
            return super().metric(series)


class Hosts(MachineCase):
    def setUp(self):
        super().setUp()
        need("unshare", "--net")
        self.hosts = a, b, c = [Host(self, number) for number in (1, 2, 3)]
        for near, far in ((a, b), (b, c), (c, a)):
            near.wire_to(far)

    def link_two(self):
        a, b, _ = self.hosts
        relays = HostedRelay(self, a, accepts=[b]), HostedRelay(self, b, dials=[a])
        self.attach(relays, links=1)
        return a, b

    def attach(self, relays, links):
        for relay in relays:
            relay.await_metric(LINKS, links)
        self.readers = [relay.subscriber() for relay in relays]
        self.feeders = [relay.feeder() for relay in relays]

    def send(self, count):
        return [[publish(*feeder, padding=12_000) for _ in range(count)] for feeder in self.feeders]

    def assert_delivered(self, sent):
        """To every reader, once and in each feeder's order."""
        for reader in self.readers:
            received = reader.take(t.BATCH, sum(map(len, sent)))
            for batches in sent:
                signer = batches[0][1:33]
                self.assertTrue([batch for batch in received if batch[1:33] == signer] == batches)

    def test_a_link_that_loses_packets_loses_no_batch(self):
        a, b = self.link_two()
        a.lose(3, b)
        b.lose(3, a)
        self.assert_delivered(self.send(60))
        self.assertGreater(min(a.heal(), b.heal()), 0)

    def test_a_short_partition_only_delays_batches(self):
        a, b = self.link_two()
        a.lose(100, b)
        b.lose(100, a)
        sent = self.send(60)
        time.sleep(1)
        self.assertGreater(min(a.heal(), b.heal()), 0)
        self.assert_delivered(sent)

    def test_a_ring_carries_on_through_a_partition_and_a_kill(self):
        a, b, c = self.hosts
        first = HostedRelay(self, a, accepts=[b, c])
        second = HostedRelay(self, b, dials=[a], accepts=[c])
        third = HostedRelay(self, c, dials=[a, b])
        second.await_metric(LINKS, 2)
        self.attach([first, third], links=2)
        a.lose(100, c)
        c.lose(100, a)
        self.assert_delivered(self.send(20))

        sent = self.send(20)
        second.process.kill()
        second.process.wait()
        self.assertGreater(min(a.heal(), c.heal()), 0)
        self.assert_delivered(sent)

        second = HostedRelay(self, b, dials=[a], accepts=[c])
        second.await_metric(LINKS, 2)
        self.readers.append(second.subscriber())
        self.assert_delivered(self.send(20))
