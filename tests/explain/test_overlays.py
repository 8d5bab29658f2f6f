from datetime import date

import polars as pl
import pytest
from publish_support import copy_of
from typer.testing import CliRunner
from world_support import run_in_world, small_study

from foreshock import Report, add, explain_forecast, remove, scenario
from foreshock.cli import app
from foreshock.findings.stress_test import StressTest
from foreshock.publish.summary import print_summary
from foreshock.results.report import SHOWN
from foreshock.scenarios.overlays import overlaid
from foreshock.scenarios.scenarios import Scenario
from foreshock.sources import simulated
from foreshock.storage.held import held_sources
from foreshock.studies.load import amend

UNIT, NAME = "S01", "Aldavia"


def overlay(workspace, indicator, values, unit=UNIT, name="desk"):
    """As `add --overlay` stores them; fictional economies have no names that it could match."""
    table = pl.DataFrame(
        {"country": "Kenya", "period": list(values), indicator: list(values.values())}
    )
    add(table, name, overlay=True, workspace=workspace)
    rows = workspace.read("overlays", f"user/{name}").with_columns(unit=pl.lit(unit))
    workspace.commit({f"user/{name}": {"overlays": rows}}, merge=True)


def after(workspace):
    return dict(overlaid(Report(workspace, "debt")).drivers.select("indicator", "after").rows())


def public(workspace, series, day):
    rows = workspace.read("observations").filter(unit=UNIT, indicator=f"simulated.{series}")
    return rows.filter(period=day)["value"].item()


@pytest.fixture
def workspace(derived_world, tmp_path):
    return copy_of(derived_world, tmp_path)


def test_the_desk_continues_the_public_series(workspace):
    overlay(workspace, "public_debt", {"2025": 120.0})
    moved = after(workspace)
    assert moved["public_debt"] == moved["debt"] == 120
    assert moved["public_debt_change"] == pytest.approx(
        120 - public(workspace, "debt", date(2022, 12, 31))
    )
    desk = overlaid(Report(workspace, "debt"))
    assert desk.forecasts["unit"].to_list() == [UNIT]
    assert desk.drivers["effect"].sum() == pytest.approx(desk.forecasts["change"].item())
    assert desk.forecasts["change"].item() > 0


def test_a_corrected_figure_equals_the_scenario_that_sets_it(workspace):
    shocked = scenario(UNIT, {"public_debt": "99"}, workspace=workspace)["scenario"]
    overlay(workspace, "simulated.debt", {"2024": 99.0})
    assert overlaid(Report(workspace, "debt")).forecasts["after"].item() == pytest.approx(
        shocked["after"][0]
    )


def test_a_scenario_starts_from_the_desks_numbers(workspace):
    overlay(workspace, "public_debt", {"2025": 120.0})
    desk = overlaid(Report(workspace, "debt")).forecasts["after"].item()
    answer = scenario(UNIT, {"public_debt": "+10%"}, workspace=workspace)
    assert answer["scenario"]["before"][0] == desk
    assert answer["moves"].filter(indicator="debt").select("before", "after").row(0) == (120, 132)
    assert f"the desk's numbers for {NAME}" in " ".join(answer.notes)
    overlay(workspace, "public_debt", {"2025": 132.0}, name="later")
    expected = overlaid(Report(workspace, "debt")).forecasts["after"].item()
    assert answer["scenario"]["after"][0] == pytest.approx(expected)


@pytest.mark.parametrize(("period", "earlier"), [("2025", 12), ("2025Q3", 9), ("2025M11", 12)])
def test_any_frequency_continues_a_quarterly_series(workspace, period, earlier):
    overlay(workspace, "simulated.credit", {period: 150.0})
    start = public(workspace, "credit", date(2022, earlier, 30 + (earlier == 12)))
    assert after(workspace) == {"credit_growth": pytest.approx(150 - start)}


def test_a_number_from_after_the_origin_stands_for_it(workspace):
    overlay(workspace, "reserves", {"2026M01": 2.0, "2026M02": 1.0, "2150M01": 9.0})
    assert after(workspace)["reserves"] == 1


@pytest.mark.parametrize("last_public_year", [2019, 0])
def test_a_stale_or_absent_public_series_does_not_hide_the_desk(workspace, last_public_year):
    gone = (pl.col("indicator") == "simulated.credit") & (
        pl.col("period").dt.year() > last_public_year
    )
    kept = workspace.read("observations").filter(~gone)
    workspace.commit({"source/simulated": {"observations": kept}}, merge=True)
    overlay(workspace, "simulated.credit", {"2020": 50.0, "2023": 75.0})
    assert after(workspace) == {"credit_growth": 25}


@pytest.fixture(scope="module")
def ragged_world(tmp_path_factory):
    """The burden is 50 * 2 / 40: its rate stops in 2022, and its base doubles after that."""
    world = simulated.world()
    rows = world["observations"].filter(indicator="simulated.debt")
    year = pl.col("period").dt.year()
    parts = {"rate": pl.when(year <= 2022).then(2.0), "base": 50.0 + 50 * (year > 2022)}
    parts["means"] = pl.when(unit=UNIT).then(40.0).otherwise("value")
    added = (
        rows.with_columns(indicator=pl.lit(f"simulated.{name}"), value=value).drop_nulls("value")
        for name, value in parts.items()
    )
    world["observations"] = pl.concat([world["observations"], *added])
    described = world["indicators"].filter(indicator="simulated.debt")
    named = (described.with_columns(indicator=pl.lit(f"simulated.{name}")) for name in parts)
    world["indicators"] = pl.concat([world["indicators"], *named])
    burden = {"formula": "'simulated.rate' * 'simulated.base' / 'simulated.means'"}
    study = small_study(predictors={"burden": burden}, protocol={"first_origin": 2023})
    return run_in_world(tmp_path_factory.mktemp("ragged"), study, world)


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ({"means": {"2025": 50.0}}, 2),
        ({"means": {"2022": 20.0, "2025": 50.0}}, 2),
        ({"means": {"2025": 50.0}, "base": {"2025": 120.0}, "rate": {"2025": 3.0}}, 7.2),
    ],
)
def test_a_ratio_moves_only_by_the_parts_that_the_desk_gave(
    ragged_world, tmp_path, numbers, expected
):
    workspace = copy_of(ragged_world, tmp_path)
    for name, values in numbers.items():
        overlay(workspace, f"simulated.{name}", values, name=name)
    moved = overlaid(Report(workspace, "debt")).drivers
    assert moved.select("before", "after").row(0) == pytest.approx((2.5, expected))


def test_a_ratio_that_the_desk_has_renewed_is_set_to_the_level_asked(ragged_world, tmp_path):
    workspace = copy_of(ragged_world, tmp_path)
    overlay(workspace, "simulated.means", {"2025": 50.0})
    answer = scenario(UNIT, {"burden": "5"}, study="debt", workspace=workspace)
    for table in ("shocks", "moves"):
        own = answer[table].filter(indicator="burden")
        assert own.select("before", "after").row(0) == pytest.approx((2, 5))


def test_a_stress_test_lists_the_desks_number_though_one_study_ignores_it(tmp_path):
    quick = {"protocol": {"first_origin": 2023}}
    banking = small_study("banking", **quick).without_predictor("debt")
    run_in_world(tmp_path, amend(banking, {"name": "banking"}))
    workspace = run_in_world(tmp_path, small_study(**quick))
    overlay(workspace, "simulated.debt", {"2025": 120.0})
    reports = [Report(workspace, name) for name in ("banking", "debt")]
    answer = StressTest(reports, Scenario(UNIT, {"simulated.debt": "+10%"}))
    assert answer["shocks"].filter(indicator="simulated.debt")["read"].to_list() == [False, True]
    listed = answer.shocks_once.filter(indicator="simulated.debt")
    assert listed.select("before", "after").row(0) == pytest.approx((120, 132))


def test_a_world_series_is_for_every_unit(workspace):
    overlay(workspace, "risk_aversion", {"2025M12": 40.0}, unit="WLD")
    assert set(overlaid(Report(workspace, "debt")).drivers["unit"]) == set(
        Report(workspace).now.filter(SHOWN)["unit"]
    )


def test_numbers_that_cannot_be_used_say_why(workspace):
    overlay(workspace, "public_debt", {"2023": 120.0})
    overlay(workspace, "vix", {"2025": 1.0}, name="other")
    desk = overlaid(Report(workspace, "debt"))
    assert desk.forecasts.is_empty()
    assert desk.unused["reason"].to_list() == [
        "the public series is newer: it runs to 2024-12-31",
        "no predictor of the model is computed from it",
    ]


def test_an_overlay_changes_nothing_else_and_can_be_removed(workspace, capsys):
    now = Report(workspace).now
    results = {t: workspace.files(t) for t in ("forecasts", "verdicts", "contributions", "inputs")}
    region = now.filter(unit=UNIT)["region"].item()
    neighbour = now.filter(SHOWN, pl.col("unit") != UNIT, region=region)["unit"][0]
    before = dict(explain_forecast(neighbour, workspace=workspace))

    overlay(workspace, "public_debt", {"2025": 120.0})
    alone = overlaid(Report(workspace, "debt")).forecasts
    workspace = run_in_world(workspace.root, Report(workspace).study, simulated.world())
    assert {table: workspace.files(table) for table in results} == results
    during = explain_forecast(neighbour, workspace=workspace)
    assert all(
        table.equals(before[n]) if n in before else table.is_empty() for n, table in during.items()
    )
    print_summary([Report(workspace, "debt")], held_sources(workspace))
    assert f"{alone['after'].item():.1%}" in capsys.readouterr().out

    overlay(workspace, "public_debt", {"2025": 300.0}, unit=neighbour, name="other")
    assert overlaid(Report(workspace, "debt")).forecasts.filter(unit=UNIT).equals(alone)
    remove("desk", workspace)
    remove("other", workspace)
    restored = explain_forecast(neighbour, workspace=workspace)
    assert list(restored) == list(before)
    assert overlaid(Report(workspace, "debt")) is None


def test_add_shows_the_desk_figure_at_once(workspace, tmp_path):
    file = tmp_path / "desk.csv"
    file.write_text("period,risk_aversion\n2025M12,40\n", encoding="utf-8")
    command = ["add", str(file), "--overlay", "--unit", "World", "--workspace", str(workspace.root)]
    printed = " ".join(CliRunner().invoke(app, command, catch_exceptions=False).stdout.split())
    assert str(Report(workspace, "debt").standing()) in printed
    assert f"{NAME} desk" in printed


def test_a_model_that_cannot_be_run_again_says_why_the_overlay_is_idle(
    tmp_path, capsys, monkeypatch
):
    study = small_study(
        models={"bayes": {"kind": "sklearn.naive_bayes.GaussianNB"}},
        headline={"members": {"bayes": 1}},
        protocol={"first_origin": 2022, "explained": "latest"},
    )
    workspace = run_in_world(tmp_path, study)
    overlay(workspace, "public_debt", {"2025": 120.0})
    monkeypatch.setattr("foreshock.models.storage._IN_THIS_PROCESS", {})
    assert overlaid(Report(workspace, "debt")).forecasts.is_empty()
    print_summary([Report(workspace, "debt")], held_sources(workspace))
    assert "`bayes` is a Python estimator" in " ".join(capsys.readouterr().out.split())
