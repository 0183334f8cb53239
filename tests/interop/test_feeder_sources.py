"""What `tallyho feed` survives of its decoders."""

import socket
import time

import tally as t
from feeder import FeederCase, clock_of
from formats import KEEP_ALIVE, beast
from harness import PATIENCE, free_port, squitter

RADARCAPE_GPS = 4


def gps(seconds):
    return int(seconds) % 86400 << 30 | int(seconds % 1 * 1e9)


def receiver_id(number):
    return b"\x1a\xe3" + number.to_bytes(8)


class Connections(FeederCase):
    def serve(self, port, host="127.0.0.1", **options):
        server = self.enterContext(socket.create_server((host, port), **options))
        server.settimeout(PATIENCE)
        return server

    def assert_feeds_from(self, server):
        self.accept(server).sendall(beast(squitter(1)))
        self.assertEqual(self.await_receptions(1), [squitter(1)])

    def test_a_half_open_connection_is_replaced_but_keep_alives_hold_one(self):
        self.feed("--source-timeout", 2)
        for _ in range(6):
            self.source.sendall(beast(KEEP_ALIVE))
            self.assert_not_dialled(self.decoder, 0.5)
        self.assert_feeds_from(self.decoder)
        self.await_log("lost the source .*: silent for 2 s")

    def test_a_quiet_uat_port_is_left_alone_and_probed_by_tcp(self):
        server, place = self.listen()
        self.feed("--uat", place, "--source-timeout", 1, source="off")
        uat = self.accept(server)
        self.assert_not_dialled(server, 3)
        with open("/proc/net/tcp") as table:
            ends = [line.split() for line in table]
        ports = [f":{end[1]:04X}" for end in (uat.getpeername(), uat.getsockname())]
        timers = [end[5][:2] for end in ends if [end[1][-5:], end[2][-5:]] == ports]
        self.assertEqual(timers, ["02"], "the keep-alive timer runs")
        uat.sendall(b"-" + b"ab" * 18 + b";\n")
        self.assertEqual(self.await_receptions(1), [(b"D", 0, 0, b"\xab" * 18)])

    def test_a_decoder_may_start_later(self):
        port = free_port()
        self.feed(source=f"127.0.0.1:{port}")
        self.await_log("cannot reach the source .*: Connection refused")
        time.sleep(1.2)
        self.assert_feeds_from(self.serve(port))
        self.assertEqual(self.log.read_text().count("cannot reach"), 1)

    def test_a_name_that_cannot_be_looked_up_is_tried_again(self):
        # The resolver refuses an empty label without asking any server.
        self.feed("--uat", "no..such", "--relay", f"no..such={t.Key().text}")
        self.await_log("UAT source no..such:30978: cannot look up the name")
        self.await_log("relay no..such:10900: cannot look up the name: .*next try in 2 s")
        self.source.sendall(beast(squitter(1)))
        self.assertEqual(self.await_receptions(1), [squitter(1)])

    def test_this_machine_is_reached_on_ipv4_only(self):
        # With no host, the look-up gives ::1 and then 127.0.0.1, as localhost does on most systems.
        for host in "localhost", "":
            port = free_port()
            server = self.serve(port)
            self.feed(source=f"{host}:{port}")
            self.assert_feeds_from(server)

    def test_an_ipv6_address_that_does_not_answer_yields_to_ipv4(self):
        port = free_port()
        try:
            self.serve(port, "::1", family=socket.AF_INET6, backlog=0)
        except OSError:
            self.skipTest("no IPv6 here")
        self.enterContext(socket.create_connection(("::1", port)))
        self.assertRaises(TimeoutError, socket.create_connection, ("::1", port), 0.2)
        server = self.serve(port)
        self.feed(source=f":{port}")
        self.assert_feeds_from(server)


class Streams(FeederCase):
    def test_mixed_clocks_are_reported_and_make_no_flood(self):
        self.feed()
        started = time.monotonic()
        for step in range(100):
            counters = [10**9 + step * 240_000 + n % 2 * 21_600_000 for n in range(10)]
            self.source.sendall(beast(*(squitter(1, counter) for counter in counters)))
            time.sleep(0.02)
        batches = self.await_batches(1000)
        self.assertLessEqual(len(batches), 5 + 2 * (time.monotonic() - started))
        self.await_log("mixed clocks")
        self.assertEqual(self.log.read_text().count("mixed clocks"), 1)

    def test_gps_stamps_keep_their_epoch_at_midnight(self):
        self.feed("--clock", "radarcape_gps")
        self.assertEqual(clock_of(self.info), RADARCAPE_GPS)
        stamps = [gps(86399.9), gps(86400.001), gps(86399.95), gps(86400.1)]
        self.source.sendall(beast(*(squitter(1, stamp) for stamp in stamps)))
        self.assertEqual({batch.epoch for batch in self.await_batches(4)}, {0})

    def test_gps_stamps_declared_as_12_mhz_are_published_as_what_they_are(self):
        self.feed()
        self.assertNotEqual(clock_of(self.info), RADARCAPE_GPS)
        started = time.monotonic()
        while "--clock" not in self.log.read_text() and time.monotonic() < started + PATIENCE:
            self.source.sendall(beast(squitter(1, gps(1000 + time.monotonic() - started))))
            time.sleep(0.05)
        self.await_log("set --clock radarcape_gps")
        self.assertEqual(clock_of(self.session.next(t.INFO)[1]), RADARCAPE_GPS)

    def test_a_source_of_another_format_is_named(self):
        for text, cause in [
            (b"*8D4840D6202CC371C32CE0576098;\n", "AVR text"),
            (b"@0000001A2B3C8D4840D6202CC371C32CE0576098;\r\n", "AVR text"),
            (b"MSG,3,1,1,4CA123,1,,,,,,9000,,,45.1,9.1,,,,,,\r\n", "SBS"),
            (bytes(5000), "something else"),
        ]:
            self.feed()
            self.source.sendall(text)
            self.await_log(f"not BEAST: it sends {cause}.*30005")
        server, place = self.listen()
        self.feed("--uat", place)
        self.accept(server).sendall(b'{"address":"a66ef1"}\n')
        self.await_log("not raw UAT: it sends JSON.*30978")

    def test_an_aggregate_is_refused_until_it_is_replaced(self):
        self.feed("--report-every", 1)
        self.source.sendall((receiver_id(1) + beast(squitter(1))) * 2)
        self.assertEqual(self.await_receptions(2), [squitter(1)] * 2)
        self.source.sendall(beast(squitter(2)) + receiver_id(2) + beast(squitter(3)))
        self.await_log("names two receivers")
        self.await_log("not published, as it is an aggregate")
        self.source.close()
        self.accept(self.decoder).sendall(receiver_id(2) + beast(squitter(4)))
        self.assertEqual(self.await_receptions(1), [squitter(4)])
