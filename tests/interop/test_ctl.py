"""`tallyho ctl` against a real relay: looking, kicking, banning, draining and capturing."""

import json
import signal
import subprocess
import time

import ovx
import tally as t
from formats import records_in
from harness import PATIENCE, Case, free_port
from operated import OperatedRelay, fetch, publish


class Looking(Case):
    def test_tables_for_people_and_json_for_programs(self):
        relay = OperatedRelay(self)
        feeder, chain = relay.feeder()
        info = t.receiver_info(chain.key, (45.4642011, 9.19, 120), software=b"x\x1b[2J\n\xff")
        feeder.send(t.record(t.INFO, info))
        publish(feeder, chain, 3)
        self.assert_eventually(lambda: relay.metric("tallyho_receptions_total"), 3)
        self.assertRegex(relay.ctl("status").stdout, r"sessions +feeder 1, subscriber 0")
        head, row = relay.ctl("receivers").stdout.splitlines()[-2:]
        self.assertTrue(row.startswith(chain.key.text))
        self.assertEqual(row[head.index("software") :], r"x\x1b[2J\x0a\xff")
        one = json.loads(relay.ctl("--json", "receiver", chain.key.text).stdout)
        self.assertEqual((one["lat"], one["alt_m"], one["receptions"]), (45.4642011, 120, 3))
        self.assertEqual(one["sessions"][0]["address"], "%s:%d" % feeder.sock.getsockname())
        self.assertIn(chain.key.text, relay.ctl("sessions", "feeder").stdout)
        self.assertEqual(relay.ask("sessions", "relay")["sessions"], [])

    def test_a_long_reply_comes_on_the_stream_lane(self):
        key = t.Key()
        relay = OperatedRelay(self, f"accept-relay = {key.text}")
        _, chains = relay.crowd(key, [((1, 2), b"s" * 255, 1)] * 700)
        rows = json.loads(relay.ctl("--json", "receivers").stdout)["receivers"]
        self.assertCountEqual([row["key"] for row in rows], [chain.key.text for chain in chains])
        self.assertGreater(relay.ask("receivers")["streamed"], 2**18)
        self.assertEqual(relay.ask("receivers", chains[5].key.text[3:20])["matched"], 1)

    def test_bad_requests_are_answered_and_the_link_stays(self):
        link = OperatedRelay(self).link()
        for number, body in enumerate(
            (b"", b"{}", b"[]", b"[1]", b'["kick",1]', b"\xff", b'["\\0"]')
        ):
            link.send(ovx.MESSAGE, ovx.message(ovx.REQUEST, number, body))
            self.assertEqual(link.answer(number)[0], ovx.ERROR, body)
        misuses = ("kick",), ("status", "x"), ("drain", "-1"), ("sessions", "x"), ("ban", "é" * 999)
        for words in misuses:
            self.assertTrue(link.request(*words)[1]["usage"], words)
        self.assertFalse(link.request("receiver", t.Key().text)[1]["usage"])

    def test_each_failure_names_its_cause(self):
        relay, other = OperatedRelay(self), self.folder / "other"
        self.assertIn("unknown request 'sttus'", relay.ctl("sttus", status=2).stderr)
        self.assertIn("has no session", relay.ctl("kick", "192.0.2.1", status=1).stderr)
        self.assertIn("write ::1 for all", relay.ask("ban", "[::1]:7", expect=ovx.ERROR)["error"])
        logged = 'request failed address=127.0.0.1 request=kick argument=192.0.2.1 detail="192'
        self.assert_eventually(lambda: logged in relay.log.read_text(), True)
        self.command("secret", other)
        self.assertIn("never overwritten", self.command("secret", other, status=1).stderr)
        self.assertIn("secret is wrong", relay.ctl("--secret", other, "status", status=1).stderr)
        self.assert_eventually(lambda: relay.metric("tallyho_admin_failed_handshakes_total"), 1)
        for port, why in ((free_port(), "refused"), (relay.port, "no operator link")):
            self.assertIn(why, relay.ctl(f"--admin=127.0.0.1:{port}", "status", status=1).stderr)

    def test_a_weak_or_open_secret_is_refused_by_both_ends(self):
        secret = self.folder / "secret"
        for text, mode, why in (("hunter2\n", 0o600, "too short"), ("x" * 40, 0o644, "chmod 600")):
            secret.write_text(text)
            secret.chmod(mode)
            for command in (("ctl", "status"), ("relay", "--check", "--admin", "127.0.0.1")):
                self.assertIn(why, self.command(*command, "--secret", secret, status=1).stderr)
        self.assertIn("needs --secret", self.command("relay", "--admin", "[::1]", status=1).stderr)


class Banning(Case):
    def assert_refused(self, relay, key):
        with self.assertRaises(t.Refused) as refusal:
            relay.join(t.FEEDER, key)
        self.assertEqual(refusal.exception.reason, t.REFUSED)

    def test_a_banned_signer_is_purged_dropped_from_links_and_remembered(self):
        link_key = t.Key()
        relay = OperatedRelay(self, f"accept-relay = {link_key.text}")
        feeder, banned = relay.feeder(site=(45, 9))
        self.assert_eventually(lambda: relay.metric("tallyho_descriptions"), 1)
        self.assertEqual(relay.ask("ban", banned.key.text)["sessions_ended"], 1)
        self.assert_goodbye(feeder, t.REFUSED)
        subscriber, link = relay.subscriber(), relay.join(t.RELAY, link_key)
        publish(link, banned)
        self.assert_eventually(lambda: relay.metric('tallyho_batches_total{result="banned"}'), 1)
        honest = publish(link, t.Chain())
        self.assertEqual(subscriber.next(t.BATCH, t.INFO), (t.BATCH, honest))

        relay.restart()
        self.assert_refused(relay, banned.key)
        self.assertIn(banned.key.text, relay.ctl("bans").stdout)
        relay.ask("unban", banned.key.text)
        relay.ask("unban", banned.key.text, expect=ovx.ERROR)
        relay.join(t.FEEDER, banned.key)

    def test_a_banned_network_stays_banned_through_a_reload(self):
        relay = OperatedRelay(self)
        feeder, chain = relay.feeder()
        self.assertEqual(relay.ask("ban", "127.0.0.9/24")["banned"], "127.0.0.0/24")
        self.assert_goodbye(feeder, t.REFUSED)
        relay.ask("reload")
        self.assert_refused(relay, t.Key())
        self.assertEqual(relay.metric("tallyho_banned_networks"), 1)
        relay.ask("unban", "127.0.0.0/24")
        relay.join(t.FEEDER, chain.key)

    def test_lines_and_comments_added_by_hand_outlast_a_ban(self):
        relay, bans = OperatedRelay(self), self.folder / "state/bans"
        relay.ask("ban", "192.0.2.0/24")
        bans.write_text(by_hand := bans.read_text() + "# spam\n198.51.100.7 # forks\n")
        relay.ask("ban", "::1")
        self.assertEqual(relay.ask("bans")["total"], 3)
        relay.ask("unban", "::1")
        self.assertEqual(bans.read_text(), by_hand)

    def test_a_damaged_file_of_bans_is_an_error_and_is_left_alone(self):
        relay, bans = OperatedRelay(self), self.folder / "state/bans"
        relay.ask("ban", "192.0.2.0/24")
        bans.write_text(damaged := bans.read_text() + "oops\n")
        self.assertIn("line 3", relay.ask("ban", "::1", expect=ovx.ERROR)["error"])
        self.assertEqual(bans.read_text(), damaged)
        check = self.command("relay", "--config", relay.config, "--check", status=1)
        self.assertIn("bans, line 3", check.stderr)


class Draining(Case):
    def test_peers_are_redirected_over_the_window_while_healthz_says_not_ready(self):
        other = t.Key()
        relay = OperatedRelay(self, f"advertise = relay.example:10900={other.text}")
        feeders = [relay.feeder()[0] for _ in range(20)]
        self.assertEqual(fetch(relay.metrics_port, "/healthz")[0], 200)
        link = relay.link()
        link.request("drain", "3600")
        self.assertEqual(fetch(relay.metrics_port, "/healthz")[0], 503)
        time.sleep(0.5)
        self.assertGreater(link.request("status")[1]["sessions"]["feeder"], 15)
        link.request("drain", "1")
        for feeder in feeders:
            self.assertIn(other.public, feeder.next(t.REDIRECT)[1])
        self.assertIn(other.public, relay.feeder()[0].next(t.REDIRECT)[1])
        link.request("undrain")
        self.assertEqual(fetch(relay.metrics_port, "/healthz")[0], 200)
        self.assertEqual(relay.feeder()[0].next(t.RATE_LIMIT, t.REDIRECT)[0], t.RATE_LIMIT)


class Capturing(Case):
    def test_a_capture_has_the_descriptions_and_then_every_batch(self):
        relay, path = OperatedRelay(self, "max-feeder-bytes-per-sec = 0"), self.folder / "capture"
        feeder, chain = relay.feeder(site=(45, 9))
        self.assert_eventually(lambda: relay.metric("tallyho_descriptions"), 1)
        ctl = self.start(*relay.ctl_flags, "capture", path, stderr=subprocess.DEVNULL)
        self.assert_eventually(lambda: path.exists() and path.stat().st_size > 8, True)
        size = path.stat().st_size
        sent = [publish(feeder, chain, 2000) for _ in range(30)]
        self.assert_eventually(lambda: path.stat().st_size, size + sum(11 + len(b) for b in sent))
        ctl.send_signal(signal.SIGINT)
        self.assertEqual(ctl.wait(PATIENCE), 0)
        description, *batches = records_in(path.read_bytes())
        self.assertEqual((description[0], batches), (t.INFO, [(t.BATCH, b) for b in sent]))
        self.assert_eventually(lambda: relay.metric("tallyho_captures"), 0)
        self.assertIn("never overwrites", relay.ctl("capture", path, status=1).stderr)

    def test_a_timed_capture_ends_by_itself(self):
        output = OperatedRelay(self).ctl("capture", "-", 1, text=False).stdout
        self.assertEqual(output, b"TALYCAP\1")

    def test_sigterm_ends_a_capture_whose_reader_has_stalled(self):
        relay = OperatedRelay(self)
        stalling = dict(stdout=subprocess.PIPE, pipesize=4096, bufsize=0)
        ctl = self.start(*relay.ctl_flags, "capture", "-", **stalling, status=1)
        self.assertEqual(ctl.stdout.read(8), b"TALYCAP\1")
        feeder, chain = relay.feeder()
        for _ in range(4):
            publish(feeder, chain, 2000)
        self.assertGreater(len(ctl.stdout.read(1000) + ctl.stdout.read(1000)), 1000)
        self.stop(ctl, status=1)
