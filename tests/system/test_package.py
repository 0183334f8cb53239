"""What users install, from the clone that `tools/test system` builds in build-clone/."""

import os
import re
import shutil
import subprocess

from harness import ROOT, Case

CLONE = ROOT / "build-clone"
NOBODY = dict(user=65534, group=65534, extra_groups=[]) if os.geteuid() == 0 else {}
COMPLETE = """
    source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _tallyho "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
"""


class Installed(Case):
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        self.root = self.folder / "root"

    def output(self, *command, **options):
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def assert_demo_runs(self, program):
        home = self.folder / "home"
        home.mkdir()
        home.chmod(0o777)
        as_user = dict(cwd=home, env={"HOME": str(home)}, **NOBODY)
        libraries = re.findall(r"=> (\S+)", self.output("ldd", program, **as_user))
        foreign = [
            path for path in libraries if not path.startswith(("/lib", "/usr", str(self.root)))
        ]
        self.assertEqual(foreign, [])
        self.output(program, "demo", "--seconds", "2", **as_user)

    def test_meson_install_gives_a_program_that_runs_the_demo(self):
        self.output(
            "meson", "install", "-C", CLONE / "build", "--no-rebuild", "--destdir", self.root
        )
        self.assertEqual(os.listdir(self.root), ["usr"])
        self.assert_demo_runs(self.root / "usr/local/bin/tallyho")

    def test_the_deb_runs_the_demo_and_has_all_that_goes_with_it(self):
        builder = os.environ | dict(DEBFULLNAME="R&D", DEBEMAIL="relay@example.org")
        package = self.output(CLONE / "tools/package", self.folder, env=builder).splitlines()[0]
        self.output("dpkg-deb", "--extract", package, self.root)
        program, share = self.root / "usr/bin/tallyho", self.root / "usr/share"
        self.assert_demo_runs(program)
        self.assertIn("liburing2", self.output("dpkg-deb", "--field", package, "Depends"))
        maintainer = self.output("dpkg-deb", "--field", package, "Maintainer")
        self.assertEqual(maintainer, "R&D <relay@example.org>\n")
        self.assertIn("Apache License", (share / "doc/tallyho/copyright").read_text())

        self.output(program, "secret", secret := self.folder / "secret")
        config = self.root / "etc/tallyho/relay.conf"
        self.assertIn("\nstate = /var/lib/tallyho\n", config.read_text())
        own = ("--secret", secret, "--state", self.folder)
        settings = self.output(program, "relay", "--config", config, *own, "--check")
        self.assertIn("admin = 127.0.0.1:10902\n", settings)
        self.output("haproxy", "-c", "-f", share / "tallyho/haproxy.cfg")

        manual = self.output("man", "--warnings", "--local-file", share / "man/man1/tallyho.1.gz")
        self.assertIn("--accept-feeder KEY...", manual)
        self.assertNotIn("warning:", manual)

        client = program.with_name("tallyho-client")
        self.assertIn("--home", self.output(client, "feed", "--help"))
        self.assertIn("less memory", self.output("man", "--manpath", share / "man", client.name))
        self.assertTrue((share / "bash-completion/completions" / client.name).exists())

        script = share / "bash-completion/completions/tallyho"
        for typed, offered in (
            ("re", "relay"),
            ("relay --accept-r", "--accept-relay --accept-raw"),
            ("relay --log-format j", "json"),
            ("relay --key r", ""),
            ("ctl --json un", "unban undrain"),
        ):
            words = self.output("bash", "-c", COMPLETE, "-", script, program, *typed.split())
            self.assertEqual(words.strip(), offered)

    def test_systemd_accepts_the_units_and_finds_them_hardened(self):
        source = CLONE / "packaging/systemd"
        shutil.copytree(source, self.root)
        (self.root / "tallyho-.service.d").mkdir()
        shutil.copy(source / "hardening.conf", self.root / "tallyho-.service.d")
        for unit in self.root.glob("*.service"):
            unit.write_text(re.sub(r"(Exec\w+=)", rf"\1{CLONE}/build/", unit.read_text()))
            self.assertEqual(self.output("systemd-analyze", "verify", "--man=no", unit), "")
            self.output("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
        socket = self.root / "tallyho-relay.socket"
        self.assertEqual(self.output("systemd-analyze", "verify", "--man=no", socket), "")
