"""The configuration file, reloads, logs, and what systemd gives and is told."""

import json
import os
import re
import signal
import socket
import subprocess
import time

import ovx
import tally as t
from bench import BenchCase
from harness import PATIENCE, ROOT, TALLYHO, Case, Relay
from operated import PASSWORD, OperatedRelay, fetch, publish

SAMPLE = ROOT / "packaging/relay.conf"


class Configuration(Case):
    def check(self, text, status=0):
        (self.folder / "conf").write_text(text)
        return self.command("relay", "--config", self.folder / "conf", "--check", status=status)

    def test_the_sample_has_every_flag_and_shows_the_true_defaults(self):
        sample, defaults = SAMPLE.read_text(), self.command("relay", "--check").stdout
        flags = set(re.findall(r"^  --(\S+)", self.command("relay", "--help").stdout, re.M))
        self.assertEqual(
            set(re.findall(r"^#?([a-z-]+) =", sample, re.M)), flags - {"config", "check"}
        )
        self.assertEqual(self.check(sample).stdout, defaults)
        shown = self.check(re.sub(r"^#(?=[a-z])", "", sample, flags=re.M)).stdout
        self.assertEqual(shown.replace("listen = :10900\n", ""), defaults)
        self.assertFalse((self.folder / "state").exists(), "a check makes nothing")

    def test_what_a_check_prints_is_the_same_configuration(self):
        key = t.Key().text
        lines = ["accept-raw = any", f"upstream = [::1]:7={key}", "proxy-from = 10.0.0.0/8"]
        printed = self.check("\n".join(lines)).stdout
        self.assertLessEqual(set(lines), set(printed.splitlines()))
        self.assertEqual(self.check(printed).stdout, printed)

    def test_a_check_finds_what_would_stop_a_start(self):
        self.assertIn("line 2: unknown name 'shard'", self.check("\nshard = 2", 2).stderr)
        self.assertIn("is empty", self.check("", 1).stderr)
        self.check("[relay]")
        self.assertIn("/no/key", self.check("key = /no/key", 1).stderr)
        self.assertIn("beast-out-public", self.check("beast-out = 0.0.0.0:30005", 1).stderr)


class Reloading(Case):
    def test_sighup_applies_keys_lists_links_and_limits_and_drops_nobody(self):
        relay, new, engine = OperatedRelay(self), t.Key(), t.Key()
        upstream = Relay(self, "--accept-relay", new.text)
        (feeder, chain), subscriber = relay.feeder(), relay.subscriber()
        first_limit = feeder.next(t.RATE_LIMIT)
        relay.keys = [new, relay.key]
        relay.configure(
            f"upstream = {upstream.address}",
            f"accept-mlat = {engine.text}",
            "max-feeder-bytes-per-sec = 100000",
        )
        relay.process.send_signal(signal.SIGHUP)
        self.assert_eventually(lambda: relay.metric("tallyho_upstreams_connected"), 1)
        self.assertLess(feeder.next(t.RATE_LIMIT), first_limit)
        relay.join(t.MLAT, engine)

        relay.keys = [new]
        relay.configure()
        self.assertEqual(relay.ask("reload")["key"], new.text)
        self.assert_eventually(lambda: upstream.metric('tallyho_sessions{role="relay"}'), 0)
        with self.assertRaises(t.Closed):
            relay.feeder()
        relay.key = new
        relay.feeder()
        self.assertEqual(publish(feeder, chain), subscriber.next(t.BATCH)[1])

    def test_an_error_keeps_every_old_setting(self):
        relay = OperatedRelay(self)
        for line, why in (("max-subscriber = 1", "line 2"), ("key = /no/key", "/no/key")):
            relay.configure("max-subscribers = 0", line)
            self.assertIn(why, relay.ctl("reload", status=1).stderr)
        relay.config.write_text("")
        self.assertIn("is empty", relay.ask("reload", expect=ovx.ERROR)["error"])
        self.assertEqual(relay.metric("tallyho_last_reload_failed"), 1)
        relay.subscriber()
        relay.configure()
        relay.ask("reload")
        self.assertEqual(relay.metric("tallyho_last_reload_failed"), 0)

    def test_what_needs_a_restart_is_named_and_the_rest_applied(self):
        relay, listed = OperatedRelay(self), t.Key()
        kept, (dropped, _) = relay.join(t.FEEDER, listed), relay.feeder()
        relay.configure("status = 127.0.0.1:1", f"accept-feeder = {listed.text}")
        self.assertEqual(relay.ask("reload")["needs_restart"], ["status"])
        self.assertEqual(relay.metric("tallyho_restart_needed"), 1)
        self.assert_goodbye(dropped, t.REFUSED)
        subscriber = relay.subscriber()
        self.assertEqual(publish(kept, t.Chain(listed)), subscriber.next(t.BATCH)[1])

    def test_a_new_secret_ends_the_links_of_the_old_one(self):
        relay = OperatedRelay(self)
        link = relay.link()
        link.request("reload")
        relay.ask("status")
        relay.secret.write_text("another password, long enough\n")
        self.assertEqual(link.request("reload")[0], ovx.REPLY)
        for old in (link, relay.kept_link):
            self.assert_closed_in_silence(old.sock)
        self.assert_eventually(lambda: relay.log.read_text().count("password has changed"), 2)
        relay.ctl("status")
        with self.assertRaises(t.Closed):
            relay.link(PASSWORD).request("status")

    def test_a_disconnect_is_logged_as_text_and_then_as_json(self):
        relay = OperatedRelay(self)
        keys = [relay.feeder()[1].key.text for _ in range(2)]
        relay.ask("kick", keys[0])
        relay.configure("log-format = json")
        relay.ask("reload")
        relay.ask("kick", keys[1])
        self.stop(relay.process)
        text, as_json = (line for line in relay.log.read_text().splitlines() if "refused" in line)
        self.assertIn(f"address=127.0.0.1 key={keys[0]} role=feeder reason=refused", text)
        fields = dict(message="disconnected", address="127.0.0.1", key=keys[1], reason="refused")
        self.assertLessEqual(fields.items(), json.loads(as_json).items())


class UnderLoad(BenchCase):
    def test_reloads_a_key_rotation_scrapes_and_a_stalled_capture_lose_no_batch(self):
        relay = OperatedRelay(self)
        capture = self.enterContext(
            subprocess.Popen(
                [*TALLYHO, *map(str, relay.ctl_flags), "capture", "-"],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )
        self.addCleanup(capture.kill)
        self.assertEqual(capture.stdout.read(8), b"TALYCAP\1")
        load = ("--feeders", 200, "--rate", 400, "--seconds", 8, "--receptions", 300)
        bench = self.start_bench(
            "--json", "--relay", relay.address, *load, "--raw", 1, "--dedup", 1
        )
        new, loaded_seconds = t.Key(), 0
        steps = [[relay.key], [relay.key, new], [new, relay.key], [new]]
        while bench.poll() is None:
            time.sleep(1)
            if relay.metric('tallyho_batches_total{result="accepted"}'):
                relay.keys = steps[min(loaded_seconds, 3)]
                relay.configure(f"max-subscribers = {100 + loaded_seconds}")
                relay.process.send_signal(signal.SIGHUP)
                relay.api("receivers")
                loaded_seconds += 1
        self.assert_faults(json.loads(self.finish_bench(bench)[0]))
        self.assertEqual(relay.api("status")["key"], new.text)
        self.assert_eventually(lambda: relay.metric("tallyho_captures"), 0)
        self.assertRegex(capture.communicate(timeout=PATIENCE)[1], b"fell behind|lost the link")
        self.assertEqual(capture.returncode, 1)


class Systemd(Case):
    def activate(self, key, sockets):
        """Starts a relay as systemd does, with the sockets from descriptor 3."""
        moves = " ".join(f"{3 + n}<&{sock.fileno()}" for n, sock in enumerate(sockets.values()))
        process = subprocess.Popen(
            ["bash", "-c", f'LISTEN_PID=$$ exec "$@" {moves}', "-", *TALLYHO, "relay"]
            + ["--key", self.key_file(key), "--shards", "1"],
            pass_fds=[sock.fileno() for sock in sockets.values()],
            env=os.environ
            | dict(LISTEN_FDS=str(len(sockets)), LISTEN_FDNAMES=":".join(sockets))
            | dict(NOTIFY_SOCKET=str(self.folder / "notify")),
        )
        self.addCleanup(self.stop, process)
        return process

    def test_a_restart_on_its_sockets_refuses_no_connection(self):
        notices = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        notices.bind(str(self.folder / "notify"))
        notices.settimeout(PATIENCE)
        sockets, key = {"tallyho.socket": self.listen()[0], "metrics": self.listen()[0]}, t.Key()
        port, metrics_port = (sock.getsockname()[1] for sock in sockets.values())
        for _ in range(2):
            waiting = self.dial(port)
            process = self.activate(key, sockets)
            self.assertIn(b"READY=1", notices.recv(200))
            self.assertEqual(
                t.greet(t.handshake(waiting, t.Key(), key.public), t.hello(t.FEEDER)), 1
            )
            self.assertEqual(fetch(metrics_port, "/healthz")[0], 200)
            waiting.close()
            process.send_signal(signal.SIGHUP)
            self.assertIn(b"RELOADING=1", notices.recv(200))
            self.assertIn(b"READY=1", notices.recv(200))
            self.stop(process)
            self.assertIn(b"STOPPING=1", notices.recv(200))
