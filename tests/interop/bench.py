"""Runs the tallyho-bench that was built beside the tallyho under test."""

import json
import re
import subprocess
from pathlib import Path

from harness import TALLYHO, Case

BENCH = str(Path(TALLYHO[-1]).with_name("tallyho-bench"))
TIME_LIMIT = 170
FAULTS = ("lost", "doubled", "changed", "reordered", "misrouted")


def is_sanitized():
    return bool(re.search(rb"__[at]san_init", Path(BENCH).read_bytes()))


class BenchCase(Case):
    def start_bench(self, *flags):
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        process = self.enterContext(subprocess.Popen([BENCH, *map(str, flags)], **pipes))
        self.addCleanup(process.kill)
        return process

    def finish_bench(self, process, status=0):
        """What it printed on stdout and on stderr."""
        output, log = process.communicate(timeout=TIME_LIMIT)
        self.assertEqual(process.returncode, status, output + log)
        return output, log

    def bench(self, *flags, status=0):
        """The figures of one run."""
        return json.loads(self.finish_bench(self.start_bench("--json", *flags), status)[0])

    def assert_faults(self, figures, **expected):
        self.assertEqual({name: figures[name] for name in FAULTS if figures[name]}, expected)
        self.assertEqual(figures["intact"], not expected)
