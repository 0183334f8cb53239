"""The status page in headless Chromium."""

import urllib.parse

import browser
import tally as t
from harness import Case
from operated import OperatedRelay
from selenium.webdriver import Keys

MARKUP = "<img src=x onerror=\"document.title='run'\"></td><script>alert(1)</script>&amp;"
CONTROLS = b"a\x00\x1b[31m\r\n\xe2\x80\xaeb\xff\xf0\x9f\x9b\xa9"
CONTROLS_SHOWN = r"a\x00\x1b[31m\x0d\x0a\xe2\x80\xaeb\xff" + "\N{SMALL AIRPLANE}"
COUNT_COLOURED = """
    const canvas = document.querySelector(arguments[0]);
    const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const tinted = (red, at) => at % 4 == 0 && data[at + 3] > 200 && data[at + 1] - red > 60;
    return data.filter(tinted).length;
"""


class Page(Case):
    def setUp(self):
        super().setUp()
        self.link_key = t.Key()
        self.relay = OperatedRelay(self, f"accept-relay = {self.link_key.text}")
        self.url = f"http://127.0.0.1:{self.relay.metrics_port}/"
        self.page = browser.start(1280, 900)
        self.addCleanup(self.page.quit)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.page.execute_script(script, selector)

    def assert_texts(self, selector, expected):
        self.assert_eventually(lambda: self.texts(selector), expected)

    def complaints(self):
        """But for advice on speed, which reading a canvas back provokes."""
        return [line for line in self.page.get_log("browser") if line["source"] != "rendering"]

    def find(self, selector):
        return self.page.find_element("css selector", selector)

    def test_it_answers_is_my_feed_arriving(self):
        self.page.get(self.url)
        self.assert_texts("#receivers .empty", ["No receiver has been heard yet."])
        self.relay.subscriber()
        crowd = [((n - 20, 6 * n - 150), b"readsb", 10) for n in range(45)]
        mine = self.relay.crowd(self.link_key, crowd)[1][30].key.text
        self.assert_texts("#map-summary", ["45 of 45 arriving"])
        self.assert_texts("#links td.key", [self.link_key.text])
        self.assert_texts("#subscribers td.lag", ["0 ms"])
        for canvas in ("#map", "#receptions canvas"):
            self.assert_eventually(
                lambda: self.page.execute_script(COUNT_COLOURED, canvas) > 20, True
            )

        self.assert_texts("#receivers nav span", ["1–20"])
        self.find("#receivers [aria-label='Next page']").click()
        self.assert_texts("#receivers nav span", ["21–40"])
        self.find("#search").send_keys(mine[:12])
        self.assert_texts("#receivers td.key", [mine])
        self.assertRegex(self.texts("#receivers .heard .good")[0], r"^\d+ s ago$")
        self.page.refresh()
        self.assert_texts("#receivers td.key", [mine])
        self.find("#search").send_keys(Keys.HOME, "nobody")
        self.assert_texts("#receivers h2 small", ["0 of 45"])

        script = "return performance.getEntriesByType('resource').map(entry => entry.name)"
        hosts = {urllib.parse.urljoin(name, "/") for name in self.page.execute_script(script)}
        self.assertEqual((hosts, self.complaints()), ({self.url}, []))
        self.relay.ask("drain")
        self.assert_texts("#state", ["draining"])
        self.stop(self.relay.process)
        self.assert_texts("#state", ["not answering"])

    def test_a_software_name_stays_text_and_fits_at_every_width(self):
        names = (MARKUP.encode(), CONTROLS, b"W" * 255)
        self.relay.crowd(self.link_key, [((1, 2), name, 1) for name in names])
        self.page.get(self.url)
        expected = sorted([MARKUP, CONTROLS_SHOWN, "W" * 255])
        self.assert_eventually(lambda: sorted(self.texts("td.software")), expected)
        self.assertEqual(self.texts("main img, main script"), [])
        self.assertEqual((self.page.title, self.complaints()), ("tallyho relay", []))
        for width in (1280, 800, 360):
            browser.resize(self.page, width, 800)
            overall = self.page.execute_script("return document.documentElement.scrollWidth")
            self.assertEqual(overall, width)
