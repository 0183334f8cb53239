"""Runs `tallyho feed` between decoders and relays that a test plays."""

import hashlib
import re
import struct
import tempfile
import time
from pathlib import Path

import tally as t
from harness import PATIENCE, Case


class MockRelay:
    def __init__(self, case):
        self.case, self.key = case, t.Key()
        self.server, self.place = case.listen()
        self.address = f"{self.place}={self.key.text}"

    def welcome(self):
        self.session = self.case.welcome(self.server, self.key, t.FEEDER)
        self.info = self.session.next(t.INFO)[1]
        return self.session


def hints(*relays):
    listed = (each.key.public + bytes([len(each.place)]) + each.place.encode() for each in relays)
    return bytes([len(relays)]) + b"".join(listed)


def clock_of(info):
    return info[58 if info[41] else 42]


def issued_ms(info):
    return struct.unpack_from(">Q", info, 33)[0]


class FeederCase(Case):
    def launch(self, *flags):
        self.log = Path(tempfile.mkdtemp(dir=self.folder), "log")
        with open(self.log, "wb") as log:
            self.process = self.start("feed", *flags, stderr=log)

    def feed(self, *flags, source=None):
        """With a home relay that has welcomed it, and a connected source unless one is named."""
        self.key, home = t.Key(), MockRelay(self)
        self.relay_key, self.server = home.key, home.server
        self.decoder, place = self.listen()
        key_file = self.key_file(self.key)
        self.launch(
            *("--key", key_file, "--state", key_file + ".state"),
            *("--source", source or place, "--home", home.address, *flags),
        )
        self.session, self.info = home.welcome(), home.info
        self.source = None if source else self.accept(self.decoder)

    def await_log(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, self.log.read_text()) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertRegex(self.log.read_text(), pattern)

    def await_batches(self, receptions, session=None):
        """Until that many were published or dropped. Checks the signatures and the chain."""
        batches, before = [], None
        while sum(len(batch.observations) + batch.dropped for batch in batches) < receptions:
            body = (session or self.session).next(t.BATCH)[1]
            t.verify(t.BATCH, body)
            self.assertEqual(body[1:33], self.key.public)
            batches.append(t.parse_batch(body))
            if before:
                self.assertEqual(batches[-1].sequence, batches[-2].sequence + 1)
                self.assertEqual(batches[-1].previous, hashlib.blake2s(before).digest())
            before = body
        return batches

    def await_receptions(self, count, session=None):
        return [seen for batch in self.await_batches(count, session) for seen in batch.observations]

    def assert_not_dialled(self, server, seconds):
        server.settimeout(seconds)
        self.assertRaises(TimeoutError, server.accept)
        server.settimeout(PATIENCE)
