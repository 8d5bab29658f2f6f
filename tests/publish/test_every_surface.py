"""Whatever shows a forecast has its verdict and the desk's view, and keeps names as text."""

import csv
import io
from functools import cache
from html.parser import HTMLParser

import openpyxl
import polars as pl
import pytest
from analyst_support import over_stdio
from browser_support import browser_page, downloaded
from publish_support import renamed, rewritten, write_desk
from pypdf import PdfReader
from typer.testing import CliRunner

import foreshock
from foreshock.api.serve import make_app
from foreshock.api.site import build_site
from foreshock.cli import app
from foreshock.publish.summary import print_summary
from foreshock.storage.held import held_sources

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
NAMES = (SCRIPT, FORMULA)
REASON, COMMENT = "=Eurobond <b>due", "=Talks <i>begin"
EXHIBITS_A_PAGE = 8
NO_FIGURES = ("Changes of status", "Dates behind", "From the desk")


class Markup(HTMLParser):
    """What a reader of a page sees. A name that became a script fails at once."""

    def __init__(self, *pages):
        super().__init__()
        self.seen, self.in_script = [], False
        for page in pages:
            assert SCRIPT not in page
            self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.in_script = tag in ("script", "style")

    def handle_endtag(self, tag):
        self.in_script = False

    def handle_data(self, text):
        self.seen += [] if self.in_script else [text]

    def __str__(self):
        return " ".join(self.seen)


class Surfaces:
    """Each public method gives the text of one surface, for two units or for all."""

    def __init__(self, workspace, units):
        self.workspace, self.units = workspace, units
        self.report = foreshock.Report(workspace, "debt")
        self._site = cache(lambda: build_site(workspace) and workspace.site)
        self._exports = cache(lambda: {f.name: f for f in foreshock.export(workspace=workspace)})
        self._brief = cache(lambda *about: foreshock.brief(*about, workspace=workspace))

    def terminal_summary(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("sys.stdout", printed := io.StringIO())
            print_summary([self.report], held_sources(self.workspace))
        return printed.getvalue()

    def explain(self):
        return "".join(self._command("explain", unit) for unit in self.units)

    def explain_csv(self):
        table = ("--table", "forecasts", "--format", "csv")
        return "".join(cells(self._command("explain", unit, *table)) for unit in self.units)

    def scenario(self):
        return "".join(self._command("scenario", unit, "--set", "debt=+9") for unit in self.units)

    def site_overview(self):
        return self._pages([self._site() / "index.html"])

    def site_units(self):
        pages = self._site().rglob("*.html")
        return self._pages(page for page in pages if page.stem.upper() in self.units)

    def site_everywhere(self):
        return self._pages(self._site().rglob("*.html"))

    def site_downloads(self):
        """The files that the browser makes. Each has the verdict, unless it holds no figure."""
        site, texts = self._site(), []
        rival = self.report.standing().pooled.called
        with browser_page() as page:
            for path in ("index", f"economies/{self.units[1]}", "models/debt"):
                page.goto((site / f"{path}.html").as_uri())
                exhibits = page.locator("figure:has([data-download]):visible").all()
                for figure in exhibits[:EXHIBITS_A_PAGE]:
                    rows = [" ".join(row.values()) for row in downloaded(figure)]
                    if not (figure.get_attribute("data-title") or "").startswith(NO_FIGURES):
                        assert all(rival in row for row in rows)
                    texts += rows
        return " ".join(texts)

    def served_scenario(self):
        form = {"study": "debt", "lever": "debt", "kind": "points", "size": "9"}
        return "".join(self._served("scenario", **form, unit=u, where=u) for u in self.units)

    def served_analyst(self):
        return self._served("ask", question="Which are riskiest?")

    def country_brief(self):
        return self._pages(self._brief("country", unit)[0] for unit in self.units)

    def country_brief_pdf(self):
        return " ".join(pdf_text(self._brief("country", unit)[1]) for unit in self.units)

    def rivals_and_forecasts_briefs(self):
        return self._pages(self._brief("rivals")[:1]) + self._pages(self._brief("forecasts")[:1])

    def regional_brief(self):
        return self._pages(self._brief("regional", self.units)[:1])

    def exported_pdf(self):
        return pdf_text(self._exports()["forecasts.pdf"])

    def workbook(self):
        book = openpyxl.load_workbook(self._exports()["foreshock.xlsx"])
        assert not [
            cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"
        ]
        return " ".join(str(value) for row in book["Forecasts"].values for value in row)

    def exported_csv(self):
        return cells(self._exports()["forecasts.csv"].read_text(encoding="utf-8-sig"))

    def api_forecasts(self):
        return " ".join(f"{f.name} {f.standing}" for f in self.report.forecasts().values())

    def api_ranking(self):
        return self.report.ranking().select("name", "standing").write_csv()

    def analyst(self):
        text = self._command("ask", f"Compare {SCRIPT} and {FORMULA}")
        assert "higher than" in text
        return text

    def analyst_csv(self):
        return cells(self._command("ask", "top 5", "--format", "csv"))

    def mcp(self):
        def talk(client):
            return client.call_tool("forecast", {"units": list(NAMES)})

        return over_stdio(self.workspace, talk).structured_content["text"]

    def _command(self, *words):
        place = ("--workspace", str(self.workspace.root))
        return CliRunner().invoke(app, [*words, *place], catch_exceptions=False).stdout

    def _pages(self, files):
        return str(Markup(*(file.read_text(encoding="utf-8") for file in files)))

    def _served(self, name, **form):
        self._site()
        reply = make_app(self.workspace).test_client().get(f"/live/{name}", query_string=form)
        return str(Markup(reply.text))


SURFACES = [name for name in vars(Surfaces) if not name.startswith("_")]
MODEL_ALONE = ("explain_csv", "scenario", "served_scenario", "api_forecasts", "api_ranking")


def cells(text):
    """The cells of a CSV file, none of which a spreadsheet may take for a formula."""
    found = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert not [cell for cell in found if cell.startswith("=")]
    return " ".join(found)


def pdf_text(file):
    return " ".join(page.extract_text() for page in PdfReader(file).pages)


@pytest.fixture(scope="module")
def text_of(small_world, tmp_path_factory):
    """A surface's text when the two riskiest units have hostile names and every verdict is one."""
    units = tuple(foreshock.Report(small_world, "debt").ranking()["unit"][:2])

    @cache
    def surfaces(verdict):
        def change(table, frame):
            if table.endswith("verdicts"):
                judged = pl.when(pl.col("diff_low").is_not_null()).then(pl.lit(verdict))
                return frame.with_columns(verdict=judged.otherwise("verdict"))
            return renamed(frame, dict(zip(units, NAMES, strict=True)))

        workspace = rewritten(small_world, tmp_path_factory.mktemp(verdict), change)
        note = f"unit = '{units[1]}'\ndate = 2025-01-01\n"
        write_desk(
            workspace,
            f"[[overrides]]\n{note}study = 'debt'\nalert = 'green'\nreason = '{REASON}'\n"
            f"[[comments]]\n{note}text = '{COMMENT}'",
        )
        return Surfaces(workspace, units)

    @cache
    def text_of(surface, verdict):
        return " ".join(getattr(surfaces(verdict), surface)().split())

    text_of.standing = surfaces("beats").report.standing()
    return text_of


@pytest.mark.parametrize("surface", SURFACES)
def test_a_reversed_verdict_changes_the_words(text_of, surface):
    called = text_of.standing.pooled.called
    phrases = {
        "beats": (f"beats {called}", f"did better than {called}"),
        "loses": (f"loses to {called}", f"did worse than {called}"),
    }
    for verdict in phrases:
        text = text_of(surface, verdict)
        assert [said for said, own in phrases.items() if any(p in text for p in own)] == [verdict]


@pytest.mark.parametrize("surface", SURFACES)
def test_names_stay_text(text_of, surface):
    assert [name for name in NAMES if name not in text_of(surface, "loses")] == []


@pytest.mark.parametrize("surface", [each for each in SURFACES if each not in MODEL_ALONE])
def test_an_override_stands_beside_the_figure(text_of, surface):
    assert REASON in text_of(surface, "loses")


@pytest.mark.parametrize("surface", ["explain", "site_units", "country_brief", "analyst", "mcp"])
def test_what_is_about_one_unit_has_its_comments(text_of, surface):
    assert COMMENT in text_of(surface, "loses")
