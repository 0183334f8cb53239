"""What an operator or a peer gets wrong is named, counted, and costs nobody else."""

import errno
import os
import socket
import time

import seccomp

import tally as t
from harness import PATIENCE, free_port
from machine import ACCEPTED, ConfinedRelay, MachineCase, ended, need, publish


class Starting(MachineCase):
    def relay(self, *flags, **options):
        usual = ("--listen", f"127.0.0.1:{free_port()}", "--metrics", "off")
        return self.launch("relay", *usual, *flags, **options)

    def test_a_port_in_use_names_its_flag(self):
        first = ConfinedRelay(self, "--shards", 1)
        place, key = f"127.0.0.1:{first.port}", self.key_file(t.Key())
        for flag in ("--listen", "--metrics", "--status", "--beast-out"):
            self.assert_fails(
                self.relay("--key", key, flag, place), f"{place}: the port is in use.*{flag}"
            )
        self.assert_forwards(first)

    def test_a_key_that_is_missing_or_no_key(self):
        path = self.folder / "relay.key"
        self.assert_fails(self.relay("--key", path), f"{path}.*No such file.*keygen")
        path.touch(0o600)
        path.write_text("not a key\n")
        self.assert_fails(self.relay("--key", path), f"{path}.*keygen")

    def test_a_key_that_may_not_be_read(self):
        under = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.getuid() == 0 else ()
        need(*under)
        os.chmod(path := self.key_file(t.Key()), 0)
        self.assert_fails(self.relay("--key", path, under=under), f"{path}.*denied; give the key")

    def test_a_wrong_flag_or_value(self):
        self.assert_fails(self.relay("--shard-count", 2), "--shard-count.*--help", status=2)
        self.assert_fails(self.relay("--shards", 0), "--shards.*1.*256", status=2)
        self.assert_fails(self.relay("--upstream", "localhost:1"), "HOST:PORT=KEY", status=2)

    def test_a_kernel_that_refuses_io_uring(self):
        refusals = [
            ("io_uring_setup", errno.EPERM, "seccomp profile"),
            ("io_uring_setup", errno.ENOSYS, "seccomp profile"),
            ("io_uring_setup", errno.EINVAL, "Linux 6.1"),
            ("io_uring_setup", errno.ENOMEM, "ulimit -l"),
            ("io_uring_register", errno.EPERM, "seccomp profile"),
            ("io_uring_enter", errno.EPERM, "seccomp profile"),
        ]
        for call, cause, cure in refusals:
            kernel = seccomp.SyscallFilter(seccomp.ALLOW)
            kernel.add_rule(seccomp.ERRNO(cause), call)
            relay = self.relay("--key", self.key_file(t.Key()), preexec_fn=kernel.load)
            self.assert_fails(relay, f"refuses io_uring .{os.strerror(cause)}.*{cure}")

    def test_beast_out_refuses_a_public_address(self):
        for host in ("0.0.0.0", "[::]", ""):
            flags = ("--key", self.key_file(t.Key()), "--beast-out", f"{host}:{free_port()}")
            self.assert_fails(self.relay(*flags), "not on loopback.*--beast-out-public")


class Peers(MachineCase):
    def test_each_fault_has_its_counter_and_costs_nobody_else(self):
        relay = ConfinedRelay(self, "--shards", 2, "--max-subscribers", 1)
        reader, (honest, honest_chain) = relay.subscriber(), relay.feeder()

        def greet(*records):
            t.handshake(relay.dial(), t.Key(), relay.key.public).send(*records)

        def send_batch(change):
            feeder, chain = relay.feeder()
            feeder.send(t.record(t.BATCH, change(chain.batch())))

        def dial_another_key():
            self.assertRaises(t.Closed, t.handshake, relay.dial(), t.Key(), t.Key().public)

        invalid = 'tallyho_batches_total{result="invalid"}'
        faults = [
            (lambda: relay.dial().sendall(b"GET / HTTP/1.1\r\n\r\n"), ended("handshake")),
            (dial_another_key, ended("handshake")),
            (lambda: relay.feeder()[0].sock.sendall(t.frame(bytes(40))), ended("decryption")),
            (lambda: greet(t.hello(t.FEEDER, 2, 4)), ended("version")),
            (lambda: greet(t.hello(t.RELAY)), ended("refused")),
            (lambda: greet(t.hello(t.SUBSCRIBER)), ended("full")),
            (lambda: greet(t.hello(9)), ended("protocol")),
            (lambda: greet(t.hello(t.FEEDER), t.record(0x99)), ended("protocol")),
            (lambda: greet(t.hello(t.FEEDER), b"\3\1\0"), ended("protocol")),
            (lambda: send_batch(lambda batch: batch[:-64] + bytes(64)), ended("protocol"), invalid),
            (lambda: send_batch(lambda batch: batch[:60]), ended("protocol"), invalid),
            (lambda: send_batch(lambda _: t.Chain().batch()), ended("protocol"), invalid),
            (lambda: relay.feeder()[0].sock.close(), ended("peer_left")),
        ]
        for commit, *counters in faults:
            before = [relay.metric(counter) for counter in counters]
            commit()
            for counter, value in zip(counters, before):
                relay.await_metric(counter, value + 1)
            batch = publish(honest, honest_chain)
            self.assertEqual(reader.next(t.BATCH)[1], batch)
        relay.await_metric(ACCEPTED, len(faults))

    def test_a_flood_of_faults_is_counted_in_full_and_logged_in_part(self):
        relay = ConfinedRelay(self, "--shards", 1)
        began = time.monotonic()
        for _ in range(600):
            with relay.dial() as sock:
                sock.sendall(b"junk")
        relay.await_metric(ended("handshake"), 600)
        time.sleep(1.2)
        relay.dial().sendall(b"junk")
        self.await_log(relay.process, "were left out")
        lines = relay.process.log.read_text().count("not a Tally preamble")
        self.assertTrue(100 <= lines <= 101 + 10 * (time.monotonic() - began), lines)

    def test_feeders_and_links_come_over_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError as error:
            self.skipTest(f"no IPv6 on loopback: {error}")
        key = t.Key()
        near = ConfinedRelay(self, "--shards", 1, "--accept-relay", key.text, host="[::1]")
        place = ("::1", near.port)
        near.dial = lambda: self.enterContext(socket.create_connection(place, PATIENCE))
        self.assert_forwards(near)
        upstream = f"[::1]:{near.port}={near.key.text}"
        far = ConfinedRelay(self, "--shards", 1, "--upstream", upstream, key=key)
        far.await_metric("tallyho_upstreams_connected", 1)
        reader = far.subscriber()
        batch = publish(*near.feeder())
        self.assertEqual(reader.next(t.BATCH)[1], batch)


class BehindAProxy(MachineCase):
    def setUp(self):
        super().setUp()
        self.relay = ConfinedRelay(self, "--shards", 1, "--proxy-from", "127.0.0.1")

    def test_a_header_of_either_version_may_come_in_pieces(self):
        client = socket.inet_pton(socket.AF_INET6, "2001:db8::2")
        headers = {
            "192.0.2.7": b"PROXY TCP4 192.0.2.7 192.0.2.1 40000 10900\r\n",
            "2001:db8::1": b"PROXY TCP6 2001:db8::1 2001:db8::9 40000 10900\r\n",
            "2001:db8::2": b"\r\n\r\n\0\r\nQUIT\n\x21\x21\0\x24" + client + bytes(20),
        }
        for count, (address, header) in enumerate(headers.items(), 1):
            sock, chain = self.relay.dial(), t.Chain()
            for at in range(0, len(header), 5):
                time.sleep(0.01)
                sock.sendall(header[at : at + 5], socket.MSG_MORE * (at + 5 >= len(header)))
            feeder = t.handshake(sock, chain.key, self.relay.key.public)
            t.greet(feeder, t.hello(t.FEEDER))
            publish(feeder, chain)
            self.relay.await_metric(ACCEPTED, count)
            sock.close()
            self.await_log(self.relay.process, f"address={address} key={chain.key.text}")

    def test_a_bad_header_or_none_is_counted(self):
        preamble = t.preamble(self.relay.key.public)
        openings = [preamble, b"PROXY TCP4 ::1 ::1 1 1\r\n", b"PROXY " * 20]
        for opening in openings:
            (sock := self.relay.dial()).sendall(opening)
            self.assert_closed_in_silence(sock)
        self.relay.await_metric(ended("proxy_header"), len(openings))
