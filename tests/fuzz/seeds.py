"""Writes first inputs to FOLDER/TARGET/corpus/, for the targets that need them to get anywhere."""

import sys
from pathlib import Path

# Each target's name, and its inputs.
SEEDS = {
    "verifier": [b"\x11" + b"".join(bytes([8 * i, 8 * i, i, i, 0, i]) for i in range(1, 19))],
}

for target, inputs in SEEDS.items():
    corpus = Path(sys.argv[1], target, "corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (corpus / f"seed-{number}").write_bytes(data)
