"""keygen, pubkey, and what every command shares: help, usage errors and exit statuses."""

import base64
import re

import tally as t
from harness import Case


class Keys(Case):
    def test_keygen_writes_a_private_seed_and_prints_its_public_key(self):
        path = self.folder / "key"
        printed = self.command("keygen", path, umask=0).stdout
        line = path.read_text()
        self.assertRegex(line, r"\A[A-Za-z0-9+/]{43}=\n\Z")
        self.assertEqual(printed, t.Key(base64.b64decode(line)).text + "\n")
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        self.assertEqual(list(self.folder.iterdir()), [path])
        self.assertEqual(self.command("pubkey", path).stdout, printed)
        self.assertNotEqual(self.command("keygen", self.folder / "other").stdout, printed)

    def test_keygen_never_replaces_a_file(self):
        path = self.folder / "key"
        path.write_text("precious")
        self.assertIn("never overwritten", self.command("keygen", path, status=1).stderr)
        self.assertEqual(path.read_text(), "precious")

    def test_pubkey_reads_a_key_that_windows_saved(self):
        key, path = t.Key(), self.folder / "key"
        for encoding in ("utf-8-sig", "utf-16"):
            path.write_bytes((base64.b64encode(key.seed).decode() + "\r\n").encode(encoding))
            self.assertEqual(self.command("pubkey", path).stdout, key.text + "\n")

    def test_a_failure_is_one_line_on_stderr(self):
        for status, part, *arguments in [
            (1, "tallyho keygen", "pubkey", self.folder / "absent"),
            (1, "Is a directory", "pubkey", self.folder),
            (1, "cannot write", "keygen", self.folder / "absent/key"),
            (2, "missing FILE", "keygen"),
            (2, "unexpected 'b'", "pubkey", "a", "b"),
            (2, "unknown flag --force", "keygen", "--force"),
            (2, r"unknown command 'a\x0ab'", "a\nb"),
        ]:
            with self.subTest(arguments):
                result = self.command(*arguments, status=status)
                self.assertIn(part, result.stderr)
                self.assertEqual((result.stdout, result.stderr.count("\n")), ("", 1))

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "w") as full:
            result = self.command("pubkey", self.key_file(t.Key()), stdout=full, status=1)
        self.assertIn("No space left", result.stderr)

    def test_every_command_has_help(self):
        listing = self.command("--help").stdout
        self.assertEqual(self.command(status=2).stderr, listing)
        names = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
        self.assertIn("keygen", names)
        for name in names:
            usage = self.command(name, "--help").stdout
            self.assertRegex(usage, rf"\AUsage: tallyho {name}\b")
            self.assertEqual(self.command("help", name).stdout, usage)
        self.assertRegex(self.command("--version").stdout, r"\Atallyho \d+\.\d+\.\d+\n\Z")
