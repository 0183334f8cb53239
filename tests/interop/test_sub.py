"""`tallyho sub`, against a relay that the test plays."""

import json
import os
import pty
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import tally as t
from formats import beast, records_in
from harness import PATIENCE, Case, squitter

MILAN_CELL = 0x831F99FFFFFFFFF
MIXED = [
    squitter(0x1A, 0x1A1A, 26),
    t.Observation(b"2", 7, 8, bytes.fromhex("5d4ca123aabbcc")),
    t.Observation(b"1", 9, 0, b"\x12\x34"),
    t.Observation(b"D", 10, 128, bytes(range(18))),
    t.Observation(b"?", 11, 1, b"new"),
]


def forged(body):
    return body[:-1] + bytes([body[-1] ^ 1])


class SubCase(Case):
    def setUp(self):
        super().setUp()
        self.relay_key = t.Key()
        self.server, place = self.listen()
        self.address = f"{place}={self.relay_key.text}"

    def sub(self, *flags, status=0):
        arguments = ("sub", self.address, *flags)
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.process = self.start(*arguments, status=status, **pipes)
        return self.rejoin()

    def rejoin(self):
        self.session = self.welcome(self.server, self.relay_key, t.SUBSCRIBER)
        body = self.session.next(t.SUBSCRIBE)[1]
        return body[0], list(struct.unpack_from(f">{(len(body) - 3) // 8}Q", body, 3))

    def deliver(self, *records):
        """Sends (kind, body) pairs, and returns the output once all of them have been read."""
        for record in records:
            self.session.send(t.record(*record))
        self.session.send(t.record(t.GOODBYE, struct.pack(">BI", t.LEAVING, 60)))
        self.session.collect(PATIENCE)
        self.process.terminate()
        output, log = self.process.communicate(timeout=PATIENCE)
        self.log = log.decode()
        return output

    def deliver_json(self, *records):
        return [json.loads(line) for line in self.deliver(*records).splitlines()]


class Formats(SubCase):
    def test_json_gives_a_line_for_each_record_and_fix(self):
        self.assertEqual(self.sub("--streams", "raw, Positions"), (t.RAW | t.FIXES, []))
        chain = t.Chain()
        info, batch, later, fix, _ = self.deliver_json(
            (t.INFO, t.receiver_info(chain.key, (45.5, -9.25, 120), 5, b'"a\\\x1b\xff')),
            (t.BATCH, chain.batch(MIXED)),
            (t.HEARTBEAT, b""),
            (t.BATCH, chain.signed(2, b"\xab")),
            (t.POSITIONS, t.positions(t.Chain(kind=t.POSITIONS), (45.5, -9.25), (1, 2))),
        )
        self.assertEqual((info["type"], info["key"]), ("receiver", chain.key.text))
        self.assertEqual(info["site"], dict(lat=45.5, lon=-9.25, alt_m=120, precision_m=0))
        self.assertEqual(info["software"], '"a\\\\x1b\\xff')
        self.assertEqual((batch["boot"], batch["sequence"]), (f"{chain.boot:016x}", 0))
        names = ["mode_s_long", "mode_s_short", "mode_ac", "uat_down", "other_3f"]
        expected = [
            dict(format=name, counter=each.counter, signal=each.signal, data=each.data.hex())
            for name, each in zip(names, MIXED)
        ]
        self.assertEqual(batch["observations"], expected)
        self.assertEqual((later["format"], later["unread"]), (2, "ab"))
        self.assertAlmostEqual(fix.pop("time_ms"), time.time() * 1000, delta=60_000)
        place = dict(address="4ca123", lat=45.5, lon=-9.25)
        self.assertEqual(fix, dict(place, alt_ft=9000, sigma_m=60, receivers=5))

    def test_each_format_for_decoders_gives_what_it_can_carry(self):
        avr = b"*8D0000000000000000000000001A;\n*5D4CA123AABBCC;\n*1234;\n"
        uat = b"-" + bytes(range(18)).hex().encode() + b";rssi=-5.99;\n"
        for name, expected in ("beast", beast(*MIXED[:3])), ("avr", avr), ("uat", uat):
            self.assertEqual(self.sub("--format", name, "--streams", "dedup"), (t.DEDUP, []))
            chain = t.Chain(self.relay_key, kind=t.RELAY_BATCH)
            whole = chain.batch(MIXED)
            cut = chain.packed_batch(2, t.pack_observation(MIXED[0]))
            self.assertEqual(self.deliver((t.RELAY_BATCH, whole), (t.RELAY_BATCH, cut)), expected)

    def test_sbs_gives_positions_in_22_fields(self):
        self.assertEqual(self.sub("--format", "sbs"), (t.FIXES, []))
        fixes = struct.pack(">QI", 0, 2)
        for altitude in 36000, -(2**31):
            fix = (0xA123, 1575999046320, 511001000, -1915000, altitude, 45, 6)
            fixes += struct.pack(">IQiiiIH", *fix)
        lines = self.deliver((t.POSITIONS, t.Chain(kind=t.POSITIONS).signed(1, fixes))).decode()
        first, second, end = (line.split(",") for line in lines.split("\r\n"))
        self.assertEqual(first[:8], "MSG 3 1 1 00A123 1 2019/12/10 17:30:46.320".split())
        self.assertEqual(",".join(first[10:]), ",36000,,,51.100100,-0.191500,,,6,45,,")
        self.assertEqual((len(first), len(second), second[11], end), (22, 22, "", [""]))

    def test_a_capture_keeps_faulty_records_as_evidence(self):
        self.sub("--format", "capture")
        chain = t.Chain()
        records = [(t.INFO, t.receiver_info(chain.key)), (t.BATCH, forged(chain.batch(MIXED)))]
        self.assertEqual(records_in(self.deliver(*records, (t.HEARTBEAT, b""))), records)


class Checks(SubCase):
    def test_only_what_passes_is_written_and_each_fault_is_named(self):
        self.sub()
        chain = t.Chain()
        first, second, _, fourth = (chain.batch([squitter(n)]) for n in range(4))
        chain.previous = bytes(32)
        broken = chain.batch()
        fork = t.Chain(chain.key, chain.boot).batch()
        bodies = [first, first, forged(second), second, fork, fourth, broken, b"short"]
        lines = self.deliver_json(*((t.BATCH, body) for body in bodies))
        self.assertEqual([line["sequence"] for line in lines], [0, 1, 3, 4])
        for fault, at in ("bad signature", 1), ("fork", 0), ("gap", 3), ("broken chain", 4):
            self.assertIn(f"a {fault} at sequence {at} of {chain.key.text}", self.log)
        self.assertIn("4 batches, 3 receptions, 1 duplicate, 1 gap, 1 record missing", self.log)

    def test_it_subscribes_again_after_a_loss_and_repeats_nothing(self):
        subscription = self.sub("--region", f"{MILAN_CELL:X}")
        self.assertEqual(subscription, (t.RAW, [MILAN_CELL]))
        chain = t.Chain()
        first = chain.batch()
        self.session.send(t.record(t.BATCH, first))
        self.session.sock.close()
        lost_at = time.monotonic()
        self.assertEqual(self.rejoin(), subscription)
        self.assertGreater(time.monotonic() - lost_at, 0.7)
        lines = self.deliver_json((t.BATCH, first), (t.BATCH, chain.batch()))
        self.assertEqual([line["sequence"] for line in lines], [0, 1])

    def test_a_circle_becomes_cells_beside_the_named_ones(self):
        key = t.Key()
        regions = ("--region", "51.47N, 0.45W, 100 NM", "--region", f"{MILAN_CELL:x}")
        _, cells = self.sub(*regions, "--key", self.key_file(key))
        self.assertEqual((self.session.peer, cells[0]), (key.public, MILAN_CELL))
        self.assertTrue(20 < len(set(cells)) == len(cells) <= 64)


class Endings(SubCase):
    def test_a_refusal_of_raw_names_the_cure(self):
        self.enterContext(ThreadPoolExecutor()).submit(self.refuse)
        self.assertIn("--streams dedup", self.command("sub", self.address, status=1).stderr)

    def refuse(self):
        session = t.respond(self.accept(self.server), self.relay_key)
        session.next(t.HELLO)
        session.send(t.record(t.GOODBYE, struct.pack(">BI", t.REFUSED, 0)))

    def test_a_time_limit_ends_it_and_fails_if_no_relay_answered(self):
        self.sub("--seconds", 2)
        self.assertEqual(self.process.wait(PATIENCE), 0)
        result = self.command("sub", self.address, "--seconds", 1, status=1)
        self.assertIn("never reached", result.stderr)

    def test_a_reader_that_leaves_ends_it_quietly(self):
        self.sub()
        self.process.stdout.close()
        self.session.send(t.record(t.BATCH, t.Chain().batch()))
        self.assertEqual(self.process.wait(PATIENCE), 0)

    def test_a_reader_that_stalls_does_not_hold_off_sigterm_and_the_loss_is_told(self):
        self.sub(status=1)
        self.session.send(t.record(t.BATCH, t.Chain().batch([squitter(1)] * 2000)))
        self.process.stdout.read(1)
        self.process.terminate()
        self.assertEqual(self.process.wait(PATIENCE), 1)
        self.assertIn(b"output unwritten", self.process.stderr.read())

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            result = self.command("sub", self.address, "--format=capture", stdout=full, status=1)
        self.assertIn("No space left", result.stderr)

    def test_wrong_usage_names_the_cause(self):
        for flags, cause in [
            ("--streams raw,all", "'all' is not raw"),
            ("--format xml", "'xml' is not json"),
            ("--format sbs --streams raw", "only --streams positions"),
            ("--format beast --streams positions", "only --streams raw or dedup"),
            ("--region 831f99ffffffffe", "neither an H3 cell"),
            ("--region 45,9,200", "has no unit"),
            ("--region 45,46,9,19,200km", "with a point"),
            ("--region 831f99fffffffff " * 65, "at most 64"),
        ]:
            self.assertIn(cause, self.command("sub", self.address, *flags.split(), status=2).stderr)
        self.assertIn("HOST:PORT=KEY", self.command("sub", "localhost:10900", status=2).stderr)

    def test_binary_is_kept_off_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        result = self.command("sub", self.address, "--format=beast", stdout=terminal, status=2)
        self.assertIn("is binary", result.stderr)
