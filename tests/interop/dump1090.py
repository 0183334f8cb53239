"""Debian's dump1090-mutability on loopback ports: an outside judge of BEAST, and a real source."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from harness import PATIENCE, free_port

PROGRAM = "dump1090-mutability"


class Dump1090:
    """Takes BEAST on `beast_in` and AVR on `avr_in`, and repeats them on `beast_out`, `avr_out`."""

    def __init__(self, case):
        self.case = case
        self.folder = Path(tempfile.mkdtemp(dir=case.folder))
        self.beast_in, self.beast_out, self.avr_in, self.avr_out = (free_port() for _ in range(4))
        ports = {"bi": self.beast_in, "bo": self.beast_out, "ri": self.avr_in, "ro": self.avr_out}
        command = [PROGRAM, "--net-only", "--net-bind-address", "127.0.0.1", "--quiet"]
        command += ["--write-json", self.folder, "--write-json-every", 0.2, "--net-sbs-port", 0]
        for name, port in ports.items():
            command += [f"--net-{name}-port", port]
        process = subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
        case.addCleanup(process.wait)
        case.addCleanup(process.kill)
        self.inputs = {port: case.dial_when_open(port) for port in (self.beast_in, self.avr_in)}

    def send(self, beast):
        self.inputs[self.beast_in].sendall(beast)

    def send_avr(self, text):
        self.inputs[self.avr_in].sendall(text)

    def report(self):
        try:
            return json.loads((self.folder / "aircraft.json").read_text())
        except FileNotFoundError:
            return {"messages": 0, "aircraft": []}

    def aircraft(self):
        """Once its count of messages stands still: all addresses, and those with a position."""
        deadline, before = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            time.sleep(0.6)
            report = self.report()
            if report["messages"] and report["messages"] == before:
                break
            before = report["messages"]
        found = report["aircraft"]
        return {each["hex"] for each in found}, {each["hex"] for each in found if "lat" in each}


def aircraft_in(case, beast):
    """What a fresh dump1090-mutability finds in the bytes, as Dump1090.aircraft gives it."""
    decoder = Dump1090(case)
    decoder.send(beast)
    return decoder.aircraft()
