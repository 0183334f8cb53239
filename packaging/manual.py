"""Prints the man page, with each command's own --help: manual.py TEMPLATE PROGRAM"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def ask(*arguments: str) -> str:
    return subprocess.check_output([Path(sys.argv[2]).resolve(), *arguments], text=True)


def escape(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def section(command: str) -> Iterator[str]:
    usage, *lines = ask(command, "--help").splitlines()
    yield f".SS {escape(usage.removeprefix('Usage: ').strip())}"
    for line in lines:
        item = re.fullmatch(r"  (--\S+ \S*|\S.*? ) +(.*)", line)
        if item:
            yield f".TP\n.B {escape(item[1].strip())}\n{escape(item[2])}"
        else:
            yield escape(line) if line else ".PP"


commands = re.findall(r"^  ([a-z]+) ", ask("--help"), re.MULTILINE)
page = Path(sys.argv[1]).read_text().replace("@VERSION@", ask("--version").strip())
page = page.replace("@COMMANDS@", "\n".join(line for name in commands for line in section(name)))
print(re.sub(r"^\.PP\n(?=\.TP)|(?<=\n)(\.SS .*\n)\.PP\n", r"\1", page, flags=re.MULTILINE), end="")
