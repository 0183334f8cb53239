"""`tallyho demo`, as a newcomer runs it."""

import json
import os
import re
import shlex
import signal
import subprocess
import urllib.request
from pathlib import Path

from dump1090 import Dump1090
from formats import beast, receptions_in
from harness import PATIENCE, TALLYHO, Case, squitter


def children_of(process):
    text = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return [int(pid) for pid in text.split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


class Demo(Case):
    def demo(self, *flags):
        """Returns once the first figures are out."""
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.process = self.enterContext(
            subprocess.Popen(
                [*TALLYHO, "demo", *flags],
                env=os.environ | {"TMPDIR": str(self.temporary)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        self.addCleanup(self.process.terminate)
        self.banner = ""
        while " feeders, " not in (line := self.process.stdout.readline()):
            self.assertTrue(line, "the demo ended early")
            self.banner += line

    def pasted(self, command):
        return shlex.split(re.search(rf"tallyho ({command} .*)", self.banner)[1])

    def test_traffic_flows_and_nothing_is_left_behind(self):
        self.demo("--seconds", "4", "--receivers", "6")
        children = children_of(self.process)
        lines = self.process.stdout.read()
        self.assertEqual(self.process.wait(PATIENCE), 0)
        figures = r"6 feeders, 6 batches/s, (\d+) receptions/s, (\d+)/s deduplicated"
        receptions, messages = map(int, re.findall(figures, lines)[-1])
        self.assertTrue(0 < messages < receptions)
        self.assertIn("all valid, 0 batches missing", lines.splitlines()[-1])
        self.assertNotIn("\x1b", self.banner + lines)
        self.assertEqual(list(self.temporary.iterdir()), [])
        self.assertEqual({is_running(pid) for pid in children}, {False})

    def test_the_engine_finds_the_aircraft_that_do_not_say_where_they_are(self):
        self.demo("--seconds", "30")
        line = next(line for line in self.process.stdout if "located by MLAT" in line)
        self.assertLess(int(re.search(r"median error (\d+) m", line)[1]), 300)

    def test_the_lines_to_paste_work(self):
        self.demo("--aircraft", "5")
        page = re.search(r"http://\S+", self.banner)[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.assertIn(b"<html", direct.open(page, timeout=PATIENCE).read())
        output = self.dial(int(re.search(r",(\d+),beast_in", self.banner)[1]))
        reader = self.start(*self.pasted("sub"), stdout=subprocess.PIPE)
        self.assertEqual(json.loads(reader.stdout.readline())["type"], "relay_batch")
        self.stop(reader)

        decoder, source = self.listen()
        feed = [source if word == "127.0.0.1:30005" else word for word in self.pasted("feed")]
        self.start(*feed)
        ours, stream = self.accept(decoder), b""
        for _ in range(200):
            ours.sendall(beast(squitter(7)))
            stream += output.recv(65536)
            if squitter(7, 0, 0) in receptions_in(stream):
                break
        self.assertIn(squitter(7, 0, 0), receptions_in(stream))
        judge = Dump1090(self)
        judge.send(stream)
        self.assertTrue(judge.aircraft()[0])

    def test_the_relay_dies_with_the_demo(self):
        self.demo()
        children = children_of(self.process)
        self.process.kill()
        self.assert_eventually(lambda: {is_running(pid) for pid in children}, {False})

    def test_a_relay_that_dies_ends_the_demo_with_the_cause(self):
        self.demo()
        os.kill(children_of(self.process)[0], signal.SIGKILL)
        self.assertEqual(self.process.wait(PATIENCE), 1)
        self.assertIn("relay ended: Killed", self.process.stderr.read())
        self.assertEqual(list(self.temporary.iterdir()), [])
