"""Writes C source that holds the page's files: embed.py OUTPUT FILE..."""

import sys
from pathlib import Path

TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


def entry(path: Path) -> str:
    content = path.read_bytes()
    span = f"{{(const uint8_t[]){{{','.join(map(str, content))}}}, {len(content)}}}"
    return f'    {{"/{path.name}", "{TYPES[path.suffix]}", {span}}},\n'


entries = "".join(entry(Path(name)) for name in sys.argv[2:])
Path(sys.argv[1]).write_text(
    f'#include "status/assets.h"\n\nconst struct asset ASSETS[] = {{\n{entries}    {{0}},\n}};\n'
)
