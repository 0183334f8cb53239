"""`tallyho inspect`, on captures that the test writes."""

import json

import tally as t
from formats import CAPTURE_HEADER, beast, capture, records_in
from harness import Case, squitter


def batches(chain, count, size=2):
    return [(t.BATCH, chain.batch([squitter(1)] * size)) for _ in range(count)]


class Inspect(Case):
    def inspect(self, data, *flags, **options):
        path = self.folder / "test.cap"
        path.write_bytes(data)
        return self.command("inspect", path, *flags, **options)

    def summary(self, data, status=0):
        return json.loads(self.inspect(data, "--format", "summary-json", status=status).stdout)

    def test_a_sound_capture_is_summarised_by_signer(self):
        chain = t.Chain()
        info = (t.INFO, t.receiver_info(chain.key, software=b"pi\x1b[2J"))
        result = self.inspect(capture([info, *batches(chain, 100), *batches(t.Chain(), 1)]))
        self.assertRegex(result.stdout, r"signer +batches +receptions +software")
        self.assertIn(f"{chain.key.text} 100 200 pi\\x1b[2J", " ".join(result.stdout.split()))
        self.assertIn("2 signers in 0.1 s from 2023-11-14T22:13:20Z: 101 batches", result.stdout)
        self.assertIn("Every signature is valid", result.stdout)

    def test_each_fault_is_charged_to_its_signer(self):
        gappy, late, forked, broken, forged = (t.Chain() for _ in range(5))
        records = batches(gappy, 6)[::5]
        in_order = batches(late, 3)
        records += in_order[::2] + in_order
        records += batches(forked, 1) + batches(t.Chain(forked.key, forked.boot), 1, size=3)
        records += batches(broken, 1)
        broken.previous = bytes(32)
        records += batches(broken, 1) + [(t.BATCH, forged.batch()[:-64] + bytes(64))]
        found = [
            {name: count for name, count in signer.items() if count and name != "receptions"}
            for signer in self.summary(capture(records), status=1)["signers"]
        ]
        expected = [
            dict(key=gappy.key.text, batches=2, gaps=1, missing=4),
            dict(key=late.key.text, batches=3, gaps=1, duplicates=2),
            dict(key=forked.key.text, batches=1, forks=1),
            dict(key=broken.key.text, batches=2, broken=1),
            dict(key=forged.key.text, invalid=1),
        ]
        self.assertEqual(found, expected)
        result = self.inspect(capture(records), status=1)
        self.assertIn("holds 1 fork, 1 broken chain, 1 bad signature", result.stderr)
        self.assertNotIn("Every signature is valid", result.stdout)

    def test_a_cut_off_end_is_reported_and_the_rest_is_read(self):
        data = capture(batches(t.Chain(), 3))[:-5]
        self.assertIn("cut off", self.inspect(data).stderr)
        summary = self.summary(data)
        self.assertEqual((summary["batches"], summary["cut_off_bytes"]), (2, 219))

    def test_captures_that_were_joined_are_read_as_one(self):
        chain = t.Chain()
        parts = [capture(batches(chain, count)) for count in (3, 0, 40, 0)]
        summary = self.summary(b"".join(parts))
        self.assertEqual([summary[n] for n in ("records", "batches", "cut_off_bytes")], [43, 43, 0])

    def test_damage_is_a_failure_that_names_its_place(self):
        chain = t.Chain()
        start, rest = capture(batches(chain, 3)), capture(batches(chain, 400))[8:]
        for damage in bytes(4096), b"a line of a log\n":
            result = self.inspect(start + damage + rest, status=1)
            self.assertIn(f"damaged at byte {len(start)}", result.stderr)
            self.assertIn("from 2023-11-14T22:13:20Z: 3 batches", result.stdout)
            self.assertNotIn("Every signature is valid", result.stdout)

    def test_a_large_capture_streams_through_a_pipe_and_converts(self):
        chain, heard = t.Chain(), [squitter(n) for n in range(2000)]
        packed = b"".join(map(t.pack_observation, heard))
        records = [(t.BATCH, chain.packed_batch(len(heard), packed)) for _ in range(70)]
        piped = dict(input=capture(records), text=False)
        converted = self.command("inspect", "-", "--format", "beast", **piped).stdout
        self.assertTrue(converted == beast(*heard) * 70)
        copied = self.command("inspect", "-", "--format", "capture", **piped).stdout
        self.assertTrue(records_in(copied) == records)

    def test_what_is_no_capture_is_named(self):
        self.assertIn("no records", self.inspect(CAPTURE_HEADER).stdout)
        self.assertIn("not a capture", self.inspect(beast(squitter(1)), status=1).stderr)
        self.assertIn("not a capture", self.inspect(b"", status=1).stderr)
        self.assertIn("newer tallyho", self.inspect(b"TALYCAP\2", status=1).stderr)
        self.assertIn("No such file", self.command("inspect", self.folder / "no", status=1).stderr)
        self.assertIn("Is a directory", self.command("inspect", self.folder, status=1).stderr)
