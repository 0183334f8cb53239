"""Runs tallyho on a machine that has a fault or a limit, which only that process sees."""

import contextlib
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

import tally as t
from bench import BenchCase, is_sanitized
from harness import PATIENCE, TALLYHO, Relay, free_port, squitter

ACCEPTED = 'tallyho_batches_total{result="accepted"}'
LINKS = 'tallyho_sessions{role="relay"}'


def ended(reason):
    return f'tallyho_disconnects_total{{reason="{reason}"}}'


def need(*command):
    """Skips the test unless the command, which takes privileges, works here."""
    probe = subprocess.run([*command, "true"], capture_output=True, text=True)
    if probe.returncode:
        raise unittest.SkipTest(probe.stderr.strip())


def need_plain_build(why):
    if is_sanitized():
        raise unittest.SkipTest(f"a sanitizer {why}")


def publish(feeder, chain, padding=0):
    """Sends a batch with one message that no other has, and returns it."""
    batch = chain.batch([squitter(int.from_bytes(os.urandom(13), "big"))], bytes(padding))
    feeder.send(t.record(t.BATCH, batch))
    return batch


class MachineCase(BenchCase):
    def launch(self, *arguments, under=(), **options):
        """`under` is a command that runs the rest. The process gets a `log`, the path of stderr."""
        log = self.folder / f"{os.urandom(4).hex()}.log"
        with log.open("wb") as file:
            command = [*map(str, under), *TALLYHO, *map(str, arguments)]
            process = subprocess.Popen(command, stderr=file, **options)
        process.log = log
        self.addCleanup(lambda: sys.stderr.write(log.read_text()[-1500:]))
        self.addCleanup(lambda: process.returncode is not None or self.stop(process))
        return process

    def assert_fails(self, process, pattern, status=1):
        """It ends by itself, and says one line."""
        self.assertEqual(process.wait(PATIENCE), status)
        self.assertRegex(process.log.read_text(), rf"\Atallyho: .*{pattern}.*\n\Z")

    def await_log(self, process, text):
        self.assert_eventually(lambda: text in process.log.read_text(), True)

    def assert_forwards(self, relay):
        reader, (feeder, chain) = relay.subscriber(), relay.feeder()
        batch = publish(feeder, chain)
        self.assertEqual(reader.next(t.BATCH)[1], batch)
        reader.sock.close()
        feeder.sock.close()

    def assert_resting(self, process):
        """A loop that spins would take the whole second, or all that it can get of it."""

        def cpu_seconds():
            nanoseconds = 0
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    nanoseconds += int((thread / "schedstat").read_text().split()[0])
            return nanoseconds / 1e9

        before = cpu_seconds()
        time.sleep(1)
        self.assertLess(cpu_seconds() - before, 0.15)


class ConfinedRelay(Relay):
    def __init__(self, case, *flags, key=None, port=None, host="127.0.0.1", **options):
        self.case, self.key = case, key or t.Key()
        self.port, self.metrics_port = port or free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}={self.key.text}"
        self.process = case.launch(
            *("relay", "--key", case.key_file(self.key), "--listen", f"{host}:{self.port}"),
            *("--metrics", f"127.0.0.1:{self.metrics_port}", *flags),
            **options,
        )
        case.await_log(self.process, "listens on")

    def await_metric(self, series, value):
        self.case.assert_eventually(lambda: self.metric(series), value)
