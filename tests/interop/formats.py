"""BEAST and captures, written and read without tallyho's code."""

import re
import struct

import tally as t

MLAT_ECHO = 0xFF004D4C4154
KEEP_ALIVE = t.Observation(b"1", 0, 0, b"\0\0")
CAPTURE_HEADER = b"TALYCAP\1"
BEAST_FRAME = re.compile(rb"\x1a([^\x1a])((?:[^\x1a]|\x1a\x1a)*)", re.DOTALL)
BEAST_SIZES = {b"1": 9, b"2": 14, b"3": 21}


def beast(*observations):
    frames = []
    for form, counter, signal, data in observations:
        fields = counter.to_bytes(6, "big") + bytes([signal]) + data
        frames.append(b"\x1a" + form + fields.replace(b"\x1a", b"\x1a\x1a"))
    return b"".join(frames)


def receptions_in(stream):
    """What a feeder should publish of a BEAST stream."""
    found = []
    for form, escaped in BEAST_FRAME.findall(stream):
        fields = escaped.replace(b"\x1a\x1a", b"\x1a")
        if len(fields) == BEAST_SIZES.get(form):
            found.append(t.Observation(form, int.from_bytes(fields[:6]), fields[6], fields[7:]))
    return [each for each in found if each != KEEP_ALIVE and each.counter != MLAT_ECHO]


def capture(records, start_us=1_700_000_000_000_000):
    """Of (kind, body) pairs, a millisecond apart."""
    entries = (
        struct.pack(">Q", start_us + 1000 * number) + t.record(*record)
        for number, record in enumerate(records)
    )
    return CAPTURE_HEADER + b"".join(entries)


def records_in(data):
    """The (kind, body) pairs of a capture's whole entries."""
    records, at = [], len(CAPTURE_HEADER)
    while at + 11 <= len(data):
        kind, size = struct.unpack_from(">8xBH", data, at)
        at += 11 + size
        if at <= len(data):
            records.append((kind, data[at - size : at]))
    return records
