"""A relay that runs from a configuration file, with its operator link open."""

import json
import time
import urllib.error
import urllib.request

import ovx
import tally as t
from harness import PATIENCE, Relay, free_port, squitter

PASSWORD = b"an interop password, long enough"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(port, path, **options):
    """The status, the body and the headers, also of a refusal."""
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", **options)
    try:
        response = DIRECT.open(request, timeout=PATIENCE)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, response.read().decode(), response.headers


def publish(session, chain, count=1):
    """Sends one batch of `count` receptions, and returns it."""
    batch = chain.batch([squitter(number) for number in range(count)])
    session.send(t.record(t.BATCH, batch))
    return batch


class OperatedRelay(Relay):
    def __init__(self, case, *lines):
        self.case, self.key = case, t.Key()
        self.keys = [self.key]
        self.port, self.metrics_port, self.admin_port = free_port(), free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}={self.key.text}"
        self.config, self.secret, self.log = (case.folder / name for name in ("conf", "pw", "log"))
        self.secret.touch(0o600)
        self.secret.write_bytes(PASSWORD + b"\n")
        self.ctl_flags = ("ctl", "--admin", f"127.0.0.1:{self.admin_port}", "--secret", self.secret)
        self.configure(*lines)
        self.start()

    def configure(self, *lines):
        usual = [
            *(f"key = {self.case.key_file(key)}" for key in self.keys),
            f"listen = 127.0.0.1:{self.port}",
            f"metrics = 127.0.0.1:{self.metrics_port}",
            f"admin = 127.0.0.1:{self.admin_port}",
            f"secret = {self.secret}",
            "shards = 2",
        ]
        self.config.write_text("\n".join([*lines, *usual]) + "\n")

    def start(self):
        with self.log.open("a") as log:
            self.process = self.case.start("relay", "--config", self.config, stderr=log)
        self.case.dial_when_open(self.port).close()
        self.kept_link, self.kept_until = None, 0

    def restart(self):
        self.case.stop(self.process)
        self.start()

    def link(self, password=PASSWORD):
        return ovx.Link(self.case.dial(self.admin_port), password)

    def ask(self, *words, expect=ovx.REPLY):
        """Keeps its link for a while, since each handshake costs both ends a run of scrypt."""
        if time.monotonic() > self.kept_until:
            self.kept_link = self.link()
        kind, answer = self.kept_link.request(*words)
        self.kept_until = time.monotonic() + 10
        self.case.assertEqual(kind, expect, answer)
        return answer

    def ctl(self, *words, **options):
        return self.case.command(*self.ctl_flags, *words, **options)

    def api(self, path):
        status, body, _ = fetch(self.metrics_port, f"/api/{path}")
        self.case.assertEqual(status, 200, body)
        return json.loads(body)

    def crowd(self, link_key, receivers):
        """Sends a description and a batch for each (site, software, receptions) over a link."""
        link, chains = self.join(t.RELAY, link_key), []
        for site, software, count in receivers:
            chains.append(chain := t.Chain())
            link.send(t.record(t.INFO, t.receiver_info(chain.key, site, software=software)))
            publish(link, chain, count)
        accepted = 'tallyho_batches_total{result="accepted"}'
        self.case.assert_eventually(lambda: self.metric(accepted), len(chains))
        return link, chains
