"""Debian's Chromium, headless, with its own traffic turned off."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking"
    " disable-component-update disable-sync no-proxy-server disable-dev-shm-usage hide-scrollbars"
)


def start(width, height):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    resize(driver, width, height)
    return driver


def resize(driver, width, height):
    metrics = dict(width=width, height=height, deviceScaleFactor=1, mobile=width < 600)
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
