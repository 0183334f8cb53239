#!/usr/bin/python3
"""Runs the tests here side by side, each in a process of its own, and shows only failures.

A case that sets `alone = True`, because it needs the processors to itself, runs last and alone.
"""

import argparse
import contextlib
import faulthandler
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path

TIME_LIMIT = 180
SKIPPED = 77
FORK = multiprocessing.get_context("fork")


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def run_in_child(test, log):
    os.setpgid(0, 0)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
    result = unittest.TextTestRunner(verbosity=0).run(unittest.TestSuite([test]))
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)


class Job:
    def __init__(self, test):
        self.name, self.log, self.started = test.id(), tempfile.TemporaryFile(), time.monotonic()
        self.process = FORK.Process(target=run_in_child, args=(test, self.log))
        self.process.start()

    def kill(self):
        """Ends the test and whatever it left running."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def finish(self, verbose):
        self.process.join()
        self.kill()
        outcome = {0: "passed", SKIPPED: "skipped"}.get(self.process.exitcode, "failed")
        if verbose or outcome != "passed":
            print(f"{outcome}: {self.name} ({time.monotonic() - self.started:.1f} s)", flush=True)
        with self.log:
            if outcome == "failed":
                self.log.seek(0)
                print(self.log.read()[-20000:].decode(errors="backslashreplace"), flush=True)
        return outcome


def run_all(tests, width, verbose):
    waiting, running, outcomes = list(tests), {}, Counter()
    try:
        while waiting or running:
            while waiting and len(running) < width:
                job = Job(waiting.pop(0))
                running[job.process.sentinel] = job
            for sentinel in multiprocessing.connection.wait(running):
                outcomes[running.pop(sentinel).finish(verbose)] += 1
    finally:
        for job in running.values():
            job.kill()
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only tests with one of these in their name")
    parser.add_argument("-j", "--jobs", type=int, default=4 * len(os.sched_getaffinity(0)))
    parser.add_argument("-v", "--verbose", action="store_true", help="list each test and its time")
    parser.add_argument("--counts", type=argparse.FileType("a"), help="append the counts here")
    parser.add_argument("--folder", default=Path(__file__).parent, help="where the tests are")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

    found = flatten(unittest.defaultTestLoader.discover(options.folder))
    tests = [test for test in found if any(word in test.id() for word in options.words or [""])]
    if not tests:
        parser.error("no test has such a name")
    alone = [test for test in tests if getattr(test, "alone", False)]
    outcomes = run_all([test for test in tests if test not in alone], options.jobs, options.verbose)
    outcomes += run_all(alone, 1, options.verbose)

    counts = {outcome: outcomes[outcome] for outcome in ("passed", "failed", "skipped")}
    print("interop tests:", ", ".join(f"{outcome} {count}" for outcome, count in counts.items()))
    if options.counts:
        print(*counts.values(), file=options.counts, flush=True)
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
