"""A real Prometheus and promtool, on the relay's metrics, the alert rules and the dashboard."""

import json
import re
import subprocess
import time
import urllib.parse
from pathlib import Path

from harness import ROOT, Case, free_port
from operated import OperatedRelay, fetch, publish

RULES = ROOT / "packaging/monitoring/alerts.yml"
DASHBOARD = ROOT / "packaging/monitoring/dashboard.json"
CONFIG = """
global: {{scrape_interval: 250ms, evaluation_interval: 250ms}}
rule_files: ["{rules}"]
scrape_configs:
  - {{job_name: tallyho, static_configs: [{{targets: ["127.0.0.1:{port}"]}}]}}
"""


class Monitoring(Case):
    def promtool(self, *arguments, **options):
        result = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def start_prometheus(self, relay):
        self.port, config = free_port(), self.folder / "prometheus.yml"
        config.write_text(CONFIG.format(rules=RULES, port=relay.metrics_port))
        flags = {
            "config.file": config,
            "storage.tsdb.path": self.folder / "data",
            "web.listen-address": f"127.0.0.1:{self.port}",
            "log.level": "error",
        }
        server = subprocess.Popen(["prometheus", *(f"--{k}={v}" for k, v in flags.items())])
        self.addCleanup(self.stop, server)
        self.dial_when_open(self.port)
        self.assert_eventually(lambda: fetch(self.port, "/-/ready")[0], 200)

    def query(self, expression):
        status, body, _ = fetch(self.port, f"/api/v1/query?query={urllib.parse.quote(expression)}")
        self.assertEqual(status, 200, body)
        return [series["value"][1] for series in json.loads(body)["data"]["result"]]

    def test_promtool_accepts_the_metrics_and_the_rules_use_only_those(self):
        metrics = fetch(OperatedRelay(self).metrics_port, "/metrics")[1]
        self.promtool("check", "metrics", input=metrics)
        used = set(re.findall(r"\btallyho_\w+", RULES.read_text()))
        self.assertLessEqual(used, set(re.findall(r"^\w+", metrics, re.M)))
        guide = (ROOT / "docs/operating.md").read_text()
        for name in re.findall(r"^# TYPE tallyho_(\w+)", metrics, re.M):
            self.assertRegex(guide, f"`{name}[`{{]")

    def test_every_alert_fires_when_it_should(self):
        cases = Path(__file__).with_name("alerts.yml")
        self.promtool("check", "rules", RULES)
        self.promtool("test", "rules", cases)
        for name in re.findall(r"alert: (\w+)", RULES.read_text()):
            self.assertIn(name, cases.read_text())

    def test_prometheus_scrapes_a_relay_and_every_panel_has_data(self):
        relay = OperatedRelay(self)
        publish(*relay.feeder(), 7)
        relay.ask("drain", "3600")
        self.start_prometheus(relay)
        # Prometheus takes five seconds to pick its targets up.
        time.sleep(5)
        self.assert_eventually(lambda: self.query("tallyho_receptions_total"), ["7"])
        self.assert_eventually(lambda: self.query('ALERTS{alertname="TallyhoLeftDraining"}'), ["1"])
        for panel in json.loads(DASHBOARD.read_text())["panels"]:
            for target in panel["targets"]:
                text = target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
                with self.subTest(text):
                    self.assert_eventually(lambda: bool(self.query(text)), True)
