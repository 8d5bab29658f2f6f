"""Missing data is never good news."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from world_support import small_study

from foreshock import Report
from foreshock.backtest.alerts import thin_data
from foreshock.backtest.uncertainty import EarlierFits
from foreshock.explain.changes import Earlier, what_changed
from foreshock.explain.contributions import explain
from foreshock.indicators.carrying import CARRIED, Carrier
from foreshock.indicators.catalogue import Column
from foreshock.indicators.inputs import gather
from foreshock.indicators.panel import Panel, Readings, build_panel
from foreshock.models.arrays import logistic
from foreshock.models.inference import Inference
from foreshock.results.current_model import CurrentModel
from foreshock.results.report import SHOWN
from foreshock.sources import simulated
from foreshock.storage.workspace import Workspace


@pytest.fixture(scope="module")
def model(small_world):
    return CurrentModel(Report(small_world, "debt"))


def test_with_a_third_of_the_inputs_hidden_the_range_covers_and_the_mean_holds(model):
    matrix = model.matrix(model.report.explained("inputs").filter(SHOWN).collect())
    X, recovering, forecaster = matrix[:, :-1], matrix[:, -1], model.forecaster
    full = forecaster.probability("headline", X, recovering)
    hidden = np.where(np.random.default_rng(0).random(X.shape) < 1 / 3, np.nan, X)
    filled = forecaster.filled(hidden)
    evidence = {name: each.evidence_on(filled) for name, each in forecaster.members.items()}
    odds = forecaster.combinations["headline"].odds(evidence, recovering)
    margin, narrow = (
        forecaster.margins(evidence, recovering, np.isnan(each))["headline"] for each in (hidden, X)
    )
    assert np.mean((logistic(odds - margin) <= full) & (full <= logistic(odds + margin))) >= 0.85
    assert logistic(odds).mean() >= full.mean()
    assert (margin >= narrow - 1e-12).all()
    assert margin.mean() > 1.1 * narrow.mean()


def test_an_inferred_value_is_never_safer_than_the_median_nor_shown_to_lower_the_risk(model):
    matrix, forecaster = model.matrix(model.rows), model.forecaster
    X, recovering, inference = matrix[:, :-1], matrix[:, -1], forecaster.inference
    X[np.random.default_rng(0).random(X.shape) < 1 / 3] = np.nan
    absent = np.isnan(X[:, inference.columns])
    signs = model.report.predictors["sign"].to_numpy()[inference.columns]
    filled = forecaster.filled(X)
    away = filled[:, inference.columns] - np.median(inference.knots, axis=1)
    assert (away * signs)[absent].min() >= -1e-9
    base, values, _ = explain(forecaster, ["headline"], X, filled, recovering, 0)["headline"]
    assert values[:, inference.columns][absent].min() == 0
    assert base.min() > 0
    published = forecaster.probability("headline", X, recovering)
    np.testing.assert_allclose(base + values.sum(axis=1), published, atol=1e-12)


def test_no_gap_takes_the_headline_below_what_the_median_gives(model):
    matrix = model.matrix(model.report.explained("inputs").filter(SHOWN).collect())
    X, recovering, forecaster = matrix[:, :-1], matrix[:, -1], model.forecaster
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    # With the signs reversed, every member would take an inferred value as good news.
    for signs in (forecaster.inference.signs, -forecaster.inference.signs):
        each = replace(forecaster, inference=replace(forecaster.inference, signs=signs))
        neutral = each.probability("headline", each.inference.neutral(X), recovering)
        given = each.probability("headline", X, recovering)
        assert (given >= neutral - 1e-12).all()
        np.testing.assert_allclose(each.probability("headline", each.filled(X), recovering), given)


def test_inference_gives_the_conditional_normal_and_leans_to_the_risky_side():
    truth = np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])
    values = np.random.default_rng(0).multivariate_normal(np.zeros(3), truth, 20_000)
    signs = np.array([1, 1, -1])
    learned = replace(Inference.learned(values, np.arange(3), signs), slopes=np.array([0, 1, -1]))
    rows = np.array([[np.nan, 1.0, 0.5], [1.0, np.nan, np.inf], [9.0, 0.1, 0.2]])
    expected = [[0.8, 1.0, 0.5], [1.0, 0.8 + 0.36, -1.0], [9.0, 0.1, 0.2]]
    np.testing.assert_allclose(learned.filled(rows), expected, atol=0.04)
    np.testing.assert_array_equal(learned.filled(rows[1:2]), learned.filled(rows)[1:2])
    reassuring = np.array([[np.nan, -2.0, 0.0]])
    assert learned.filled(reassuring)[0, 0] == pytest.approx(0, abs=0.04)
    variance = learned.variance(~np.isfinite(rows), np.array([[2.0, 1.0, 1.0]]))
    np.testing.assert_allclose(variance[:, 0], [4 * 0.36, 0.36 + 1, 0], atol=0.06)


def test_sampling_error_is_that_of_a_mean_when_members_are_means():
    class Mean:
        def __init__(self, sample):
            self.slope = sample.mean()

        def evidence_on(self, X):
            return self.slope * X

    probes = np.array([-1.0, 1.0])
    random, squares = np.random.default_rng(0), []
    for sample in random.normal(size=(2000, 100)):
        fits = EarlierFits()
        for size in (10, 40, 70, 100):
            fits.add(size, {"mean": (last := Mean(sample[:size]))})
        squares.append(fits.errors(probes, {"mean": last.evidence_on(probes)})["mean"] ** 2)
    assert np.mean(squares) == pytest.approx(1 / 100, rel=0.1)


def test_a_value_is_carried_forward_only_within_its_unit_and_for_so_long():
    days = [date(year, 12, 31) for year in range(2000, 2005) for _ in "AB"]
    rows = pl.DataFrame({"unit": ["A", "B"] * 5, "origin": days, "lends": True})
    values = np.full(10, np.nan)
    values[[0, 5]] = 7.0, 3.0
    periods = np.where(np.isnan(values), np.datetime64("NaT"), rows["origin"].to_numpy())
    filled = Carrier(rows, years=2).fill(values, periods, np.arange(10))
    assert filled.tolist() == [2, 4, 7, 9]
    assert values[filled].tolist() == [7.0, 7.0, 3.0, 3.0]
    assert periods[4] == np.datetime64("2000-12-31")


def test_a_projection_is_not_kept_beyond_the_years_that_it_was_for(tmp_path):
    world, workspace, year = simulated.world(), Workspace(tmp_path), simulated.LAST_DAY.year - 3
    edition = (
        world["observations"]
        .head(1)
        .with_columns(
            unit=pl.lit("S01"),
            frequency=pl.lit("monthly"),
            period=date(year, 4, 30),
            available=date(year, 4, 30),
        )
    )
    ids = (f"weo-editions.NGDP_RPCH.{each}" for each in ("this_year", "next_year"))
    projected = pl.concat(edition.with_columns(indicator=pl.lit(each)) for each in ids)
    workspace.commit(
        {"source/simulated": world, "source/weo-editions": {"observations": projected}}
    )
    study = small_study(predictors={"projected_growth": -1})
    panel = build_panel(study, gather(workspace, study), simulated.LAST_DAY)
    known = np.isfinite(panel.readings.values[:, panel.names.index("projected_growth")])
    assert panel.rows.filter(known)["origin"].max() == date(year + 1, 12, 31)


def test_a_stale_value_does_not_give_way_to_an_older_one():
    days = [date(2026, month, 30) for month in (6, 7, 9, 10)]
    rows = pl.DataFrame({"unit": "A", "origin": days, "lends": [True, False, True, False]})
    values = np.array([3.0, 23.4, 23.4, 4.5])
    periods = np.array(["2025-08-31", "2024-12-31", "2024-12-31", "2025-12-31"], "M8[D]")
    assert Carrier(rows, years=5).fill(values, periods, np.arange(4)).tolist() == [1, 2]
    assert values.tolist() == [3.0, 3.0, 3.0, 4.5]


def test_a_gap_is_no_economic_cause(model):
    report, name = model.report, model.report.leading_predictors[0]
    lacking = Earlier(report.now, report.inputs.filter(pl.col("indicator") != name))
    moved = what_changed(report, lacking).filter(pl.col("cause") != "refitting")
    assert set(moved["cause"]) == {"missing data"}
    assert moved["name"].str.ends_with("(a gap in the data)").all()


def test_a_series_that_stops_keeps_its_value_and_is_marked(tmp_path):
    world, workspace, study = simulated.world(), Workspace(tmp_path), small_study()
    last = simulated.LAST_DAY.year - 4
    stopped = (pl.col("unit") == "S01") & (pl.col("period").dt.year() > last)
    world["observations"] = world["observations"].filter(~stopped)
    workspace.commit({"source/simulated": world})
    panel = build_panel(study, gather(workspace, study), simulated.LAST_DAY)
    own = np.flatnonzero(panel.rows["unit"] == "S01")
    column = np.flatnonzero(panel.carried[own[-1]])[0]
    fresh = own[panel.fresh(own, [column])[:, 0]]
    readings = panel.readings
    assert readings.values[own[-1], column] == readings.values[fresh[-1], column]
    assert readings.labels[readings.sources[own[-1], column]].endswith(CARRIED)
    assert thin_data(panel, 0.8)[own[-1]]


def test_data_is_thin_against_what_the_income_group_has():
    values = np.ones((6, 4))
    values[:3, :2] = values[5, :2] = np.nan
    groups = {"income": ["High"] * 3 + ["Low"] * 3, "origin": date(2020, 12, 31)}
    columns = [Column(n, n, n, "real", "", 1, "predictor", n) for n in "abcd"]
    rows = pl.DataFrame(groups | {"enough_data": True})
    panel = Panel(rows, columns, Readings(values, values, values, []))
    assert thin_data(panel, 0.8).tolist() == [False] * 5 + [True]
