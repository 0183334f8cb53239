"""Writes first inputs to FOLDER/TARGET/corpus/, for the targets that need them to get anywhere."""

import struct
import sys
from pathlib import Path

import tally as t

KEY = t.Key(bytes(32))
HEARD = [t.Observation(b"1", 1, 2, b"ab"), t.Observation(b"3", 0x1A, 4, bytes(14))]
HINTS = b"\2" + KEY.public + b"\x0ba.example:1" + KEY.public + b"\7[::1]:2"
MILAN = struct.pack(">ii", 454642000, 91900000)
PROXY_2 = b"\r\n\r\n\0\r\nQUIT\n"


def records():
    chain = t.Chain(KEY, boot=1)
    return [
        t.hello(t.SUBSCRIBER) + t.subscribe(t.RAW, [0x801FFFFFFFFFFFF]),
        t.record(t.WELCOME, b"\0\1") + t.record(t.RATE_LIMIT, bytes(8)) + t.record(t.HEARTBEAT),
        t.record(t.RELAY_LIST, HINTS),
        t.record(t.REDIRECT, bytes(4) + HINTS) + t.record(t.GOODBYE, b"\3\0\0\0\1"),
        t.record(t.BATCH, chain.batch(HEARD)) + t.record(t.RELAY_BATCH, chain.batch(HEARD)),
        t.record(t.INFO, t.receiver_info(KEY, (45, 9))),
        t.record(t.POSITIONS, t.positions(chain, (45, 9))),
    ]


def session_scripts():
    say, deliver, answer, wait, excuse, _, corrupt, inject = range(0, 16, 2)
    relay = 1
    handshake = [(deliver, 7), (deliver, 999), (answer, 0), (deliver + relay, 999)]
    talk = [(say, 40), (say + relay, 0), (deliver, 1), (wait, 9), (excuse, 9), (deliver, 30)]
    scripts = [handshake + talk + end for end in ([], [(corrupt, 3)], [(inject, 3), (0, 16)])]
    return [b"".join(struct.pack(">BH", *step) for step in script) for script in scripts]


# Each target's name, and its inputs.
SEEDS = {
    "bans": [f"tallyho bans 1\n192.0.2.0/24 # note\r\n::1\n{KEY.text}\n".encode()],
    "beast": [b"\x1a\xe3ABCDEFGH\x1a1" + bytes(9) + b"\x1a2\xff\0MLAT\x1a\x1a1234567\x1a4abc"],
    "capture": [b"TALYCAP\1" + bytes(8) + message for message in records()],
    "feed_cache": [
        b"tallyho relays 1\nissued_ms 5\nanchor a:1=%s %s %s any 3\nhint [::1]:2=%s %s %s public\n"
        % ((KEY.text.encode(), b"Ag" + b"A" * 41, b"AQ" + b"A" * 41) * 2)
    ],
    "feed_intake": [
        b"\x1a\xe3ABCDEFGH\x1a1zzzzzzSab\x1a1aaaaaaSab\x1a\xe3ABCDEFGH",
        b"-" + b"0a" * 18 + b";rssi=-6.5;t=12.5;\n+" + b"0b" * 432 + b";\r\n",
    ],
    "formats": [bytes(8) + message for message in records()],
    "typed": [b"45,4642N", b"-400 ft", b"831f99fffffffff", b"45.5,9.2W,100km"],
    "mlat": [bytes([gps]) + b"".join(bytes([i, i, 99, 0]) for i in range(9)) for gps in range(3)],
    "modes": [bytes.fromhex("8d40621d58c382d690c8ac2863a7" "8d40621d58c386435cc412692ad6")],
    "options": [
        b'# note\n[try]\nname = "a # b" ; c\r\nquiet = on\na_number = 5\ntag = a\nplace = a:1\n',
        b"--name\na\n--quiet\n--a-number=5\n--tag\nb\n--place\n[::1]:2\n--\nword",
    ],
    "ovx": [b"OVX2\2" + bytes(range(64)) + b"\x11\0\0\0" + bytes(17)],
    "proxy": [
        b"PROXY TCP4 192.0.2.1 192.0.2.2 1 2\r\n",
        b"PROXY TCP6 ::1 ::2 1 2\r\n",
        b"PROXY UNKNOWN\r\n",
        PROXY_2 + b"\x21\x11\0\x0c" + bytes(12),
        PROXY_2 + b"\x21\x21\0\x24" + bytes(36),
    ],
    "records": records(),
    "region": [MILAN + struct.pack(">3Q", 0x801FFFFFFFFFFFF, 0x811FBFFFFFFFFFF, 0x8F1F80000000000)],
    "session": session_scripts(),
    "values": [
        text.encode()
        for text in ("1_0", "10.0.0.0/8", "::1/64", KEY.text, f"[::1]:1={KEY.text}", "\ufeff'ü東🛩'")
    ],
    "verifier": [b"\x11" + b"".join(bytes([8 * i, 8 * i, i, i, 0, i]) for i in range(1, 19))],
}

for target, inputs in SEEDS.items():
    corpus = Path(sys.argv[1], target, "corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (corpus / f"seed-{number}").write_bytes(data)
