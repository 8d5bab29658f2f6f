from datetime import date

import polars as pl
import pytest
from indicator_support import series
from typer.testing import CliRunner

import foreshock
from foreshock.cli import app
from foreshock.errors import ForeshockError
from foreshock.tables import INDICATORS, OBSERVATIONS, UNITS, conform


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    rows = pl.concat(
        [
            series("wdi.SP.POP.65UP.TO.ZS", {"THA": range(12), "KOR": [None] * 9 + [1, 2, 3]}),
            series("my-desk.sovereign_spread", {"LKA": [300, 900]}, "2020-11-01", "monthly"),
            series("fiction.x", {"S01": [4]}),
        ]
    )
    described = rows.unique("indicator").with_columns(name="indicator", family=pl.lit("real"))
    opened = foreshock.Workspace(tmp_path_factory.mktemp("lookup"))
    tables = {
        "observations": conform(rows, OBSERVATIONS),
        "indicators": conform(described, INDICATORS),
        "units": conform(pl.DataFrame({"unit": ["S01"], "name": ["Aldavia"]}), UNITS),
    }
    opened.commit({"source/test": tables})
    return opened


def test_search_shows_coverage(workspace):
    found = foreshock.list_indicators("AGED over", family="demography", workspace=workspace)
    assert found["indicator"].to_list() == ["ageing", "old_age_share"]
    coverage = found.select("units", "first", "last", "frequency", "source").row(1)
    assert coverage == (2, date(2000, 12, 31), date(2011, 12, 31), "annual", "wdi")


def test_a_unit_narrows_the_list_to_what_it_has(workspace):
    found = foreshock.list_indicators(unit="South Korea", workspace=workspace).drop_nulls("first")
    assert "my-desk.sovereign_spread" not in found["indicator"]
    assert dict(found.select("indicator", "first").rows())["old_age_share"] == date(2009, 12, 31)


def test_an_entry_that_lacks_its_matrix_covers_nobody(workspace):
    found = foreshock.list_indicators("partner_stress", workspace=workspace)
    assert found["units"].to_list() == [0, 0]


def test_an_added_spread_feeds_the_catalogue_entry(workspace):
    origin = date(2020, 12, 31)
    asked = ["sovereign_spread", "my-desk.sovereign_spread", "sovereign_spread / 100"]
    found = foreshock.indicator_values(asked, origins=[origin], workspace=workspace)
    assert found.rows() == [
        ("LKA", origin, name, value, origin, "my-desk.sovereign_spread")
        for name, value in sorted(zip(asked, (900, 900, 9), strict=True))
    ]


def test_choosing_a_unit_keeps_its_peers(workspace):
    found = foreshock.indicator_values(
        "percentile(old_age_share)", units="THA", origins=[date(2011, 12, 31)], workspace=workspace
    )
    assert found.select("unit", "value").rows() == [("THA", 75)]


def test_units_that_are_not_economies(workspace):
    for units in (None, "Aldavia"):
        found = foreshock.indicator_values("fiction.x", units=units, workspace=workspace)
        assert found.select("unit", "value").unique().rows() == [("S01", 4)]


@pytest.mark.parametrize(
    ("asked", "options", "message"),
    [
        ("ageingg", {}, "Did you mean `ageing`"),
        ("wdi.SP.POP.65UP.TO.Z", {}, "Did you mean `wdi.SP.POP.65UP.TO.ZS`"),
        ("ageing", {"units": "Tailand"}, "Did you mean `Thailand`"),
        ("ageing", {"origins": [date(2020, 1, 15)]}, "last day of a month"),
        ("own_history", {}, "name the type of crisis"),
        ([], {}, "at least one indicator"),
    ],
)
def test_bad_requests_name_the_fault(workspace, asked, options, message):
    with pytest.raises(ForeshockError, match=message):
        foreshock.indicator_values(asked, workspace=workspace, **options)


def test_the_command_lists_and_prints_values(workspace):
    def run(*arguments):
        return CliRunner().invoke(
            app, ["indicators", *arguments, "--workspace", str(workspace.root)]
        )

    assert "sovereign_spread" in run("spread").stdout
    assert "No indicator matches" in run("[nothing(").stderr
    assert "no family `fiscall`" in str(run("--family", "fiscall").exception)
    printed = run("--values", "ageing", "--unit", "THA", "--format", "csv").stdout.splitlines()
    assert printed[1] == "THA,2010-12-31,ageing,10.0,2010-12-31,wdi.SP.POP.65UP.TO.ZS"
