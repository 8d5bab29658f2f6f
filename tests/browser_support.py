"""A page in Chromium, on which any console error, dialog or outside request fails the test."""

import csv
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
LOCAL = ("file:", "blob:", "http://127.0.0.1:")


@contextmanager
def browser_page():
    if not CHROMIUM:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as driver:
        quiet = ["--disable-background-networking"]
        page, faults = driver.chromium.launch(executable_path=CHROMIUM, args=quiet).new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(LOCAL) or faults.append(sent.url))
        yield page
    assert not faults


def downloaded(figure):
    """The rows of an exhibit's CSV file, no cell of which a spreadsheet may take for a formula."""
    # Chromium drops downloads that come at more than ten a second.
    figure.page.wait_for_timeout(110)
    with figure.page.expect_download() as download:
        figure.locator("[data-download]").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not [cell for row in rows for cell in (*row, *row.values()) if cell.startswith("=")]
    return rows
