"""Headless Chromium, which reaches nothing but loopback."""

import base64
import contextlib
import os

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url, width=1200, scheme="light"):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.get(url)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def get_texts(self, selector):
        """Returns the texts of the elements that match `selector`, read atomically."""
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{found}.map((each) => each.innerText ?? '')", selector)

    def get_text(self):
        return self.get_texts("body")[0]

    def click(self, selector, text):
        found = "[...document.querySelectorAll(arguments[0])]"
        self.evaluate(
            f"{found}.find((each) => each.innerText == arguments[1]).click()", selector, text
        )

    def get_rows(self, selector):
        """Returns the cell texts of each table row under `selector`."""
        found = "[...document.querySelectorAll(`${arguments[0]} tbody tr`)]"
        cells = "[...row.cells].map((cell) => cell.innerText.trim())"
        return self.evaluate(f"{found}.map((row) => {cells})", selector)

    def get_bounding_box(self, selector):
        """Returns the element's bounding rectangle in the viewport."""
        found = "document.querySelector(arguments[0])"
        return self.evaluate(f"{found}.getBoundingClientRect().toJSON()", selector)

    def send_keys(self, selector, keys):
        self.driver.find_element("css selector", selector).send_keys(keys)

    def edit_json(self, function):
        """In pages opened from now on, all JSON passes through this JavaScript function."""
        source = f"""const parse = JSON.parse;
            JSON.parse = (...all) => ({function})(parse(...all));"""
        self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": source})

    def accept_any_certificate(self):
        self.driver.execute_cdp_cmd("Security.setIgnoreCertificateErrors", {"ignore": True})

    def hover_over(self, selector):
        found = self.driver.find_element("css selector", selector)
        webdriver.ActionChains(self.driver, duration=0).move_to_element(found).perform()

    def save_screenshot(self, path):
        area = self.evaluate(
            "({x: 0, y: 0, scale: 1, width: innerWidth, height: document.body.offsetHeight})"
        )
        shot = self.driver.execute_cdp_cmd(
            "Page.captureScreenshot", {"clip": area, "captureBeyondViewport": True}
        )
        path.write_bytes(base64.b64decode(shot["data"]))

    def get_console_errors(self):
        return [entry for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]


@contextlib.contextmanager
def start_browser(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in *FLAGS, *as_root, f"--user-data-dir={profile}":
        options.add_argument(flag)
    options.ignore_local_proxy_environment_variables()
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield Browser(driver)
