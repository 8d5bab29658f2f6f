"""The main paths in Chromium. Any console error, dialog or outside request fails a test."""

import csv
import shutil
import subprocess
import sys

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from foreshock.estate.workspace import Workspace
from foreshock.publish.report import OWNER, SIMULATED, Report
from foreshock.publish.site import build_site

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
AWKWARD = ["<script>alert(1)</script>", "=1+1", "../x", "CON"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")


@pytest.fixture(scope="module")
def report(small_world, tmp_path_factory):
    """Of `debt`, beside a copy called `fiscal` and one called `own`, whose units are awkward."""
    workspace = Workspace(shutil.copytree(small_world.root, tmp_path_factory.mktemp("b") / "copy"))
    riskiest = Report(workspace, "debt").ranking().head(len(AWKWARD))
    awkward = dict(zip([*riskiest["unit"], *riskiest["name"]], AWKWARD * 2, strict=True))
    names = [name for name in workspace.table_names() if workspace.files(name, "study/debt")]
    for study, renamed in (("fiscal", {"": ""}), ("own", awkward)):
        tables = {
            name: workspace.read(name, "study/debt")
            .with_columns(pl.col(pl.String).replace(renamed))
            .with_columns(study=pl.lit(study))
            for name in names
        }
        workspace.commit({OWNER + study: tables})
    build_site(workspace)
    return Report(workspace, "debt")


@pytest.fixture(scope="module")
def disk(report):
    return report.workspace.site.as_uri() + "/"


@pytest.fixture(scope="module")
def served(report):
    program = "from foreshock.cli import main; main()"
    options = ["serve", "--port", "0", "--workspace", report.workspace.root]
    command = [sys.executable, "-c", program, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        quiet = ["--disable-background-networking"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    local = ("file:", "blob:", "http://127.0.0.1:")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def downloaded(page, figure):
    with page.expect_download() as download:
        figure.locator("[data-download]").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def listed(page):
    return page.locator(".heat tbody tr:visible a").all_inner_texts()


def test_the_ranking_sorts_filters_and_keeps_a_watchlist(page, disk, report):
    ranking = report.ranking()
    page.goto(disk + "index.html")
    assert listed(page) == ranking["name"].to_list()
    for _ in range(2):
        page.locator(".heat thead button").nth(1).press("Enter")
    assert listed(page)[0] == ranking.drop_nulls("probability")["name"][-1]

    region = ranking["region"][0]
    page.get_by_label("Region").select_option(region)
    assert set(listed(page)) == set(ranking.filter(region=region)["name"])
    expect(page.locator(".faded")).to_have_count((ranking["region"] != region).sum())

    page.get_by_label(f"Watch {ranking['name'][0]}", exact=True).press("Space")
    page.goto(disk + "index.html")
    page.get_by_label("Watchlist only").check()
    assert listed(page) == [ranking["name"][0]]


def test_from_the_map_to_an_economy_and_its_model(page, disk, report):
    forecast = next(iter(report.forecasts().values()))
    page.goto(disk + "index.html")
    page.locator(".switch label").last.click()
    place = page.locator(f"[data-place='{forecast.unit}']")
    place.hover()
    expect(page.locator(".readout")).to_contain_text(f"{forecast.probability:.1%}")
    expect(page.locator(".readout")).to_contain_text(forecast.standing.short)
    place.click()
    expect(page.locator("#study-debt")).to_be_hidden()
    page.locator("a.card").first.press("Enter")
    panel = page.locator("#study-debt")
    expect(panel.locator(".from-disk")).to_contain_text("foreshock serve")
    expect(panel.get_by_role("button", name="Run the scenario")).to_be_disabled()

    last = downloaded(page, panel.locator(".chart"))[-1]
    assert float(last["Chance of a crisis"]) == pytest.approx(forecast.probability, rel=1e-4)
    assert (last["standing"], last["data"]) == (str(forecast.standing), SIMULATED)
    panel.get_by_text("Show the numbers").press("Enter")
    expect(panel.locator(".chart tbody tr").last).to_contain_text(str(forecast.origin))

    panel.get_by_text("See the model's record").click()
    expect(page.locator(".standing")).to_have_text(str(forecast.standing))
    page.get_by_label("Rival", exact=False).filter(has=page.locator("option")).first.select_option(
        index=1
    )
    assert page.evaluate("[...document.querySelectorAll('canvas')].every(c => Chart.getChart(c))")


@pytest.mark.parametrize(
    "path", ["index", "economies/S01", "models", "models/debt", "global", "data"]
)
def test_pages_fit_a_phone(page, disk, path):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{disk}{path}.html")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_awkward_names_stay_text(page, disk):
    for place, name in enumerate(AWKWARD):
        page.goto(disk + "studies/own.html")
        page.locator(".heat tbody a").nth(place).click()
        expect(page.locator("h1")).to_have_text(name)
        assert page.url.startswith(disk + "studies/own/") and "~" in page.url
    page.go_back()
    rows = downloaded(page, page.locator("#ranking"))
    assert [row["name"] for row in rows[:4]] == [AWKWARD[0], "'=1+1", *AWKWARD[2:]]
    assert all(row["standing"].startswith("Against its strongest rival") for row in rows)


def test_a_live_scenario(page, served, report):
    page.goto(served)
    page.locator(".heat tbody a").first.click()
    form = page.locator("#study-debt form")
    expect(form.locator(".from-disk")).to_be_hidden()
    form.get_by_label("Indicator").select_option("simulated.debt")
    form.get_by_label("Size").fill("-40")
    form.get_by_text("Add a shock").click()
    form.get_by_label("Indicator").last.select_option("simulated.reserves")
    form.get_by_label("Size").last.fill("10")
    form.get_by_label("Size").last.press("Enter")
    expect(form.locator(".standing")).to_have_text(str(report.standing()), timeout=60_000)
    row = downloaded(page, form.locator("figure").first)[0]
    assert float(row["After"]) < float(row["Before"])
