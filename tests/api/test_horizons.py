"""Horizons, the chance of any crisis, and figures that must agree between studies."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from publish_support import copy_of, words
from scipy.stats import levy_stable
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner
from world_support import run_in_world, small_study

import foreshock
from foreshock.api import run as job
from foreshock.api.site import build_site
from foreshock.api.update import update
from foreshock.backtest.any_crisis import joined
from foreshock.cli import app
from foreshock.errors import MissingDataError, StudyError
from foreshock.findings.inputs import readings
from foreshock.publish.summary import print_summary
from foreshock.sources import simulated
from foreshock.storage.held import held_sources
from foreshock.storage.workspace import Workspace
from foreshock.studies.load import amend, load_study

KEY = ["unit", "origin"]
FIGURES = ["probability", "low", "high"]
CHANCE = pl.col("probability")
REASON = "it has a large population of the old"
CHANGES = {
    "banking": {},
    "currency": {
        "events": {"exempt": {"formula": "ageing - 15", "reason": REASON}},
        "horizons": {"timing": {"reserves": -1}},
    },
    "debt": {},
    "fiscal": {
        "events": {"includes": "debt"},
        "models": {"logit": {"predictors": ["balance", "growth"]}},
    },
}


def study(name, **changes):
    quick = {
        "protocol": {"first_origin": 2014},
        "models": {"boosting": False, "extra-trees": False},
        "headline": {"members": {"logit": 1}},
    }
    return amend(amend(small_study(name, **quick), CHANGES[name]), changes)


def run(workspace, *studies):
    return foreshock.run(studies, workspace=workspace, jobs=1)


@pytest.fixture(scope="module", autouse=True)
def _no_site():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job, "current_site", lambda *_: None)
        yield


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("four"))
    workspace.commit({simulated.OWNER: simulated.world()})
    run(workspace, *map(study, reversed(CHANGES)))
    return workspace


def headlines(workspace):
    tables = (workspace.read(name) for name in ("forecasts", "interim_forecasts"))
    return pl.concat(tables).filter(model="headline")


def debt_and_fiscal(table):
    on = [name for name in (*KEY, "months") if name in table]
    both = table.filter(study="fiscal").join(table.filter(study="debt"), on=on, suffix="_debt")
    return both.drop_nulls(["probability", "probability_debt"])


def assert_fiscal_covers_debt(workspace):
    for table in (workspace.read("horizons"), headlines(workspace)):
        both = debt_and_fiscal(table)
        assert all((both[name] >= both[f"{name}_debt"]).all() for name in FIGURES)
        assert 0.05 < (both["probability"] - both["probability_debt"] < 1e-9).mean() < 0.95


def test_chances_rise_with_the_horizon_and_meet_the_headline(world):
    table = world.read("horizons")
    assert table.columns == ["study", *KEY, "months", "status", *FIGURES, "outcome"]
    assert set(table["months"]) == {6, 12, 24, 36, 60}
    assert set(table.filter(pl.col("origin").dt.year() == 2018)["origin"].dt.month()) == {
        3,
        6,
        9,
        12,
    }
    for each in (table, world.read("any_crisis").with_columns(study=pl.lit(""))):
        steps = each.sort("months").select(pl.col(FIGURES).diff().over("study", *KEY)).drop_nulls()
        assert steps["probability"].min() > 0
        assert steps.to_numpy().min() >= 0
        assert each.filter(~CHANCE.is_between("low", "high")).is_empty()
    shown = headlines(world).filter(pl.col("withheld").is_null())
    columns = ["study", *KEY, "status", *FIGURES, "outcome"]
    own = table.filter(months=24).join(shown, on=["study", *KEY], how="semi")
    assert_frame_equal(own.select(columns), shown.select(columns), check_row_order=False)


def test_each_horizon_has_its_own_outcomes_and_verdict(world):
    table = world.read("horizons", "study/debt").filter(status="at risk").drop_nulls("outcome")
    onsets = world.read("study_events", "study/debt").select(
        "unit", onset=12 * pl.col("start_year") + pl.col("start_month")
    )
    wait = pl.col("onset") - 12 * pl.col("origin").dt.year() - pl.col("origin").dt.month()
    struck = table.join(onsets, on="unit").filter(wait.is_between(1, "months"))
    assert set(struck.select(*KEY, "months").rows()) == set(
        table.filter(outcome=1).select(*KEY, "months").rows()
    )
    verdicts = world.read("horizon_verdicts", "study/debt").filter(metric="auc", sample="all")
    for months in (6, 60):
        rows = table.filter(pl.col("origin").dt.month() % 3 == 0, months=months).drop_nulls()
        stored = verdicts.filter(months=months, rival="own-history")["model_value"].item()
        assert stored == pytest.approx(
            roc_auc_score(rows["outcome"], rows["probability"]), abs=0.003
        )
        assert rows["probability"].mean() == pytest.approx(rows["outcome"].mean(), rel=0.35)


def test_later_data_changes_no_earlier_figure(world, tmp_path):
    day, then = date(2020, 6, 30), Workspace(tmp_path)
    tables = simulated.world()
    known = {n: t.filter(pl.col("available") <= day) for n, t in tables.items() if "available" in t}
    then.commit({simulated.OWNER: tables | known})
    update(then, [study(name) for name in CHANGES], day, {}, 1, lambda *_: None)
    for table in ("horizons", "any_crisis"):
        early = then.read(table).drop("outcome")
        late = world.read(table).filter(pl.col("origin").is_in(early["origin"].implode()))
        # The last twelve month ends of each run are its own.
        early = early.filter(pl.col("origin").is_in(late["origin"].implode()))
        assert early["origin"].n_unique() > 20
        assert_frame_equal(early, late.drop("outcome"), check_row_order=False, abs_tol=1e-9)


def test_the_chance_of_any_crisis_lies_between_the_largest_and_the_sum(world):
    types = (
        world.read("horizons")
        .group_by(*KEY, "months")
        .agg(
            largest=CHANCE.max(),
            total=CHANCE.sum(),
            thin=(CHANCE.is_null() & ~pl.col("status").is_in(["in crisis", "exempt"])).any(),
            struck=pl.col("outcome").filter(CHANCE.is_not_null()).max(),
        )
    )
    rows = world.read("any_crisis").join(types, on=[*KEY, "months"])
    assert rows.filter("thin")["probability"].count() == 0
    rows = rows.drop_nulls("probability")
    assert rows.select(CHANCE.is_between("largest", pl.col("total") + 1e-12).all()).item()
    assert rows.filter(pl.col("outcome") != pl.col("struck")).is_empty()
    # The simulated types have nothing in common.
    assert rows.filter(origin=simulated.LAST_DAY)["dependence"].max() <= 0.15
    assert set(world.read("any_crisis_verdicts")["months"]) == {6, 12, 24, 36, 60}


def test_types_are_joined_as_a_shared_frailty_would_join_them():
    chances, tau, random = np.array([0.3, 0.2, 0.1]), 0.4, np.random.default_rng(0)
    index = 1 - tau
    scale = np.cos(np.pi * index / 2) ** (1 / index)
    frailty = levy_stable.rvs(index, 1, scale=scale, size=(200_000, 1), random_state=random)
    struck = random.exponential(size=(200_000, 3)) < frailty * (-np.log1p(-chances)) ** (1 / index)
    assert struck.mean(axis=0) == pytest.approx(chances, abs=0.004)
    assert joined(chances[None], tau)[0] == pytest.approx(struck.any(axis=1).mean(), abs=0.004)
    assert joined(chances[None], 0.0)[0] == pytest.approx(1 - 0.7 * 0.8 * 0.9)


def test_a_study_is_never_below_one_that_it_includes(world):
    assert_fiscal_covers_debt(world)
    drivers = foreshock.Report(world, "fiscal").drivers().table
    sums = drivers.group_by("unit").agg(
        (pl.sum("contribution") + pl.first("base") - CHANCE.first()).abs()
    )
    assert sums["contribution"].max() < 1e-9
    assert drivers.filter(indicator="floor:debt")["contribution"].min() > 0
    changes = foreshock.Report(world, "fiscal").changes(since="2024").table
    moves = changes.group_by("unit").agg(
        (pl.sum("effect") - pl.first("after") + pl.first("before")).abs()
    )
    assert moves["effect"].max() < 1e-9


@pytest.mark.parametrize("shock", ["+60%", "-40%"])
def test_a_scenario_moves_the_floor_too(world, shock):
    debt, fiscal = (
        foreshock.Report(world, name).scenario("world", {"debt": shock})
        for name in ("debt", "fiscal")
    )
    both = fiscal["scenario"].join(debt["scenario"], on="unit").drop_nulls(["after", "after_right"])
    assert (both["after"] >= both["after_right"]).all()
    assert both["change"].abs().max() > 0.05
    effects = fiscal["moves"].group_by("unit").agg(pl.sum("effect")).join(both, on="unit")
    assert effects["effect"].to_list() == pytest.approx(effects["change"].to_list())


def test_the_floor_is_shown_in_per_cent(world):
    debt, fiscal = (foreshock.Report(world, name) for name in ("debt", "fiscal"))
    shock = ("world", {"debt": "+60%"})
    shown = {
        "value": (fiscal.drivers().rows, readings(fiscal).rows),
        "before": (fiscal.scenario(*shock)["moves"],),
    }
    for column, tables in shown.items():
        for table in tables:
            rows = table.filter(indicator="floor:debt").join(debt.now, on="unit", suffix="_debt")
            chance = rows["probability_debt" if "probability" in table else "probability"]
            assert set(rows["unit_of_measure"]) == {"% chance"}
            assert rows[column].to_list() == pytest.approx((100 * chance).to_list())


def test_a_desks_numbers_move_the_floor_too(world, tmp_path):
    workspace = copy_of(world, tmp_path)
    shown = debt_and_fiscal(headlines(world).filter(origin=simulated.LAST_DAY))
    unit = shown.sort("probability")["unit"][0]
    numbers = pl.DataFrame({"country": "Kenya", "year": 2025, "debt": 150.0, "interest": 40.0})
    foreshock.add(numbers, "desk", overlay=True, workspace=workspace)
    rows = workspace.read("overlays").with_columns(unit=pl.lit(unit))
    workspace.commit({"user/desk": {"overlays": rows}}, merge=True)
    debt, fiscal = (
        foreshock.explain_forecast(unit, study=name, workspace=workspace)["overlays"].row(
            0, named=True
        )
        for name in ("debt", "fiscal")
    )
    assert fiscal["before"] < debt["after"] == fiscal["after"]


def test_studies_run_one_at_a_time_stay_in_step(world, tmp_path):
    workspace = copy_of(world, tmp_path)
    before = workspace.read("any_crisis")
    sharper = study("debt", headline={"members": {"debt-to-gdp": 1}})
    assert list(run(workspace, sharper).reports) == ["debt"]
    assert_fiscal_covers_debt(workspace)
    assert not workspace.read("any_crisis").equals(before)
    held = workspace.files("horizons")
    run(workspace, study("debt").with_settings("other"))
    assert set(held) < set(workspace.files("horizons"))
    foreshock.remove("banking", workspace)
    with pytest.raises(MissingDataError, match="all four types"):
        foreshock.Report(workspace, "debt").horizons(any_crisis=True)


def test_a_round_keeps_its_floor_and_its_horizons(world, tmp_path):
    workspace = copy_of(world, tmp_path)
    foreshock.issue_round("first", workspace=workspace)
    foreshock.remove("debt", workspace)
    assert set(foreshock.reproduce("first", workspace=workspace)["result"]) == {"matches"}
    issued, now = (
        foreshock.Report(workspace, "fiscal", round="first"),
        foreshock.Report(world, "fiscal"),
    )
    for any_crisis in (False, True):
        assert issued.horizons(any_crisis=any_crisis).table.equals(
            now.horizons(any_crisis=any_crisis).table
        )


def test_settings_of_one_crisis_lapse_with_it():
    fiscal = load_study("fiscal")
    assert fiscal.with_settings("x", protocol={"seed": 1}).events.includes == "debt"
    for events in ({"includes": False}, {"chronology": "fiscal-rule"}, {"crisis": "banking"}):
        assert fiscal.with_settings("x", events=events).events.includes is None
    assert not load_study("currency").with_settings("x", events={"crisis": "debt"}).events.exempt


def test_studies_cannot_include_each_other(world):
    with pytest.raises(StudyError, match="circle"):
        run(world, study("debt", events={"includes": "fiscal"}))


def test_an_unknown_indicator_is_refused(tmp_path):
    with pytest.raises(StudyError, match="reservs"):
        run_in_world(tmp_path, study("debt", horizons={"timing": {"reservs": -1}}))


def test_an_exempt_unit_has_no_figure_and_is_not_learned_from(world):
    made = pl.concat(world.read(t, "study/currency") for t in ("forecasts", "interim_forecasts"))
    exempt = made.filter(status="exempt")
    old = world.read("inputs", "study/currency").filter(pl.col("value") > 15, indicator="ageing")
    assert set(made.join(old, on=KEY, how="semi")["status"]) == {"exempt", "in crisis"}
    assert exempt.select(pl.col(*FIGURES, "alert").count()).row(0) == (0, 0, 0, 0)
    for table in ("training_rows", "contributions"):
        assert world.read(table, "study/currency").join(exempt, on=KEY).is_empty()
    assert world.read("horizons", "study/currency").join(exempt, on=KEY)["probability"].count() == 0


def test_every_surface_shows_the_same_horizons(world, tmp_path):
    workspace = copy_of(world, tmp_path)
    report = foreshock.Report(workspace, "debt")
    exempt = foreshock.Report(workspace, "currency").now.filter(status="exempt")
    unit = report.now.drop_nulls("probability").join(exempt, on="unit", how="semi")["unit"][0]
    build_site(workspace)
    brief = foreshock.brief("country", unit, out=tmp_path / "out", workspace=workspace)
    place = ["--workspace", str(workspace.root)]
    printed = [
        CliRunner().invoke(app, ["explain", unit, "--study", name, *place]).output
        for name in ("debt", "currency")
    ]
    surfaces = [words(workspace.site / "economies" / f"{unit}.html"), words(brief[0]), str(printed)]
    rows = [report.horizons(unit, any_crisis=each).table for each in (False, True)]
    for text in surfaces:
        assert REASON in text.lower()
        for own in rows:
            usual = own.filter(months=report.study.protocol.window_months)["word"].item()
            for row in own.to_dicts():
                assert f"{row['probability']:.1%}" in text
                # The site tells a horizon's record only where it is not the usual one.
                if text is not surfaces[0] or row["word"] != usual:
                    assert row["word" if text is surfaces[1] else "record"] in text
    assert "Exempt: it cannot" in words(workspace.site / "index.html")


def test_a_run_of_all_four_types_ends_on_one_screen(world, capsys):
    print_summary([foreshock.Report(world, name) for name in CHANGES], held_sources(world))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 100
    assert " ".join(lines).count("In tests") == 4


def test_a_unit_with_no_study_is_explained_in_all_four_types(world):
    answer = foreshock.explain_forecast("Aldavia", workspace=world)
    assert answer["forecasts"]["study"].to_list() == list(CHANGES)
    alone = foreshock.explain_forecast("Aldavia", study="debt", workspace=world)
    assert answer.studies["debt"]["drivers"].equals(alone["drivers"])
    told = CliRunner().invoke(app, ["explain", "Aldavia", f"--workspace={world.root}"]).output
    assert told.count("Aldavia at") == 4
    assert told.count("In tests") == answer["forecasts"]["probability"].count()
    rivals = answer["any_crisis"].select("rival", "record").rows()
    assert not [rival for rival, record in rivals if "-" in rival and rival in record]
