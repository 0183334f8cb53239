"""keygen, pubkey, and what every command shares: help, usage errors and exit statuses."""

import base64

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
