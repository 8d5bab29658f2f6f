"""The three layers of the house view, as each surface shows them."""

import polars as pl
import pytest
from publish_support import copy_of, write_desk
from typer.testing import CliRunner

import foreshock
from foreshock.cli import app
from foreshock.findings.house import house_view, how_set
from foreshock.findings.legend import legend, meaning
from foreshock.findings.ranking import Ranking
from foreshock.publish.summary import _in_short, print_summary
from foreshock.results.house import JUDGEMENT, MODEL, NUMBERS
from foreshock.storage.held import held_sources


def override(unit, view, study="debt", date="2026-01-05"):
    return f'[[overrides]]\nunit="{unit}"\nstudy="{study}"\ndate={date}\nreason="Why."\n{view}\n'


@pytest.fixture(scope="module")
def public(small_world):
    return foreshock.Report(small_world, "debt")


@pytest.fixture(scope="module")
def calm(public):
    """Four green units: with numbers, with numbers and a chance, with a chance, with an alert."""
    return public.now.filter(alert="green", status="at risk")["unit"].head(4).to_list()


@pytest.fixture(scope="module")
def desk(small_world, calm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    workspace = copy_of(small_world, folder)
    rows = "".join(f"{unit},2025,160\n" for unit in calm[:2])
    (folder / "mine.csv").write_text(f"country,period,debt\n{rows}")
    foreshock.add(folder / "mine.csv", overlay=True, workspace=workspace)
    views = ("probability=0.001", "probability=0.95", 'alert="red"')
    write_desk(workspace, "".join(map(override, calm[1:], views)))
    return foreshock.Report(workspace.root, "debt")


def test_each_layer_stands_on_the_one_before_and_keeps_the_model_beside_it(public, desk, calm):
    view, model = desk.forecasts(), public.forecasts()
    numbers, both, chance, alert = (view[unit] for unit in calm)
    assert [view[unit].layer for unit in calm] == [NUMBERS, *[JUDGEMENT] * 3]
    assert numbers.probability > numbers.model_probability and numbers.low is None
    assert (both.probability, both.alert) == (0.001, "green")
    assert (chance.probability, chance.alert, chance.low) == (0.95, "red", None)
    assert (alert.probability, alert.alert) == (alert.model_probability, "red")
    assert next(iter(view)) == chance.unit
    for unit, each in view.items():
        assert each.model_probability == model[unit].probability
        assert unit in calm or (each.layer, each.probability) == (MODEL, each.model_probability)


def test_ranks_counts_and_moves_are_those_of_the_house_view(public, desk, calm):
    ours, theirs = (Ranking.of(each).since() for each in (desk, public))
    by_numbers = ours.only(calm[:1]).counts()["red"]
    assert ours.counts()["red"] == theirs.counts()["red"] + 2 + by_numbers
    row = ours.rows.row(0, named=True)
    assert row["rank"] == 1
    assert row["model_change"] == theirs.rows.filter(unit=calm[2])["change"].item()
    assert row["desk_change"] == pytest.approx(0.95 - row["model_probability"])


def test_a_member_and_a_past_origin_are_the_models_alone(desk):
    for other in (desk.view(model="logit"), desk.view(origin=2024)):
        assert set(other.ranking()["layer"]) == {MODEL}


def test_an_edit_shows_at_once_and_a_unit_in_crisis_stays_so(small_world, calm, tmp_path):
    report = foreshock.Report(copy_of(small_world, tmp_path), "debt")
    stricken = house_view(report).filter(status="in crisis")["unit"][0]
    lapsed = override(calm[1], "probability=0.5\nuntil=2025-06-30")
    text = "".join(override(unit, "probability=0.9") for unit in (calm[0], stricken))
    write_desk(report.workspace, text + lapsed)
    view = house_view(report)
    assert view.filter(layer=JUDGEMENT)["unit"].to_list() == calm[:1]
    row = view.filter(unit=stricken).row(0, named=True)
    assert (row["level"], row["probability"]) == ("crisis", None)
    assert "not applied" in how_set(row)


def test_a_scenario_moves_a_judgement_by_the_models_odds(public, desk, calm):
    def odds(chance):
        return chance / (1 - chance)

    ours, theirs = (each.scenario(calm[2], {"debt": "+40"}) for each in (desk, public))
    row, model = (each["scenario"].row(0, named=True) for each in (ours, theirs))
    assert (row["before"], row["model_probability"]) == (0.95, model["before"])
    assert odds(row["after"]) / odds(0.95) == pytest.approx(
        odds(model["after"]) / odds(model["before"])
    )
    assert row["change"] > 0 and row["alert_after"] == "red"
    for table in ("moves", "by_shock", "by_channel"):
        assert ours[table].filter(unit=calm[2])["effect"].sum() == pytest.approx(row["change"])
    still = desk.scenario(calm[3], {"debt": "+1"})["scenario"].row(0, named=True)
    assert (still["alert_before"], still["alert_after"]) == ("red", "red")


def test_the_terminal_and_the_export_lead_with_it(desk, calm, capsys):
    row = house_view(desk).row(0, named=True)
    model = f"{row['model_probability']:.1%} green"
    print_summary([desk], held_sources(desk.workspace))
    summary = capsys.readouterr().out
    assert f"{row['name']} 95.0% red‡ {model}" in " ".join(summary.split())
    assert summary.count("In tests") == 1
    told = CliRunner().invoke(app, ["explain", calm[2], f"--workspace={desk.workspace.root}"])
    assert "95.0%, red, on the desk's judgement" in told.output
    assert f"On public data the model gives {model}" in told.output
    foreshock.export(workspace=desk.workspace)
    first = pl.read_csv(desk.workspace.root / "exports" / "forecasts.csv").row(0, named=True)
    assert (first["probability"], first["layer"], first["rank"]) == (0.95, JUDGEMENT, 1)
    assert first["model_probability"] == pytest.approx(row["model_probability"])


def test_a_held_alert_is_explained_with_its_cut(public):
    report = next(
        past
        for year in range(2024, 2008, -1)
        if house_view(past := public.view(origin=year))["held"].any()
    )
    row = house_view(report).filter("held").head(1)
    cut = report.cuts[row["alert"].item() == "red"]
    assert cut * (1 - report.study.alerts.buffer) <= row["probability"].item() < cut
    assert f"below the cut of {cut:.1%}" in meaning(report, row)
    assert "held" not in legend([house_view(report).remove("held")])
    assert "held" in _in_short(row.row(0, named=True))


def test_a_judgement_that_is_left_out_for_a_mistake_is_named(small_world, calm, tmp_path):
    report = foreshock.Report(copy_of(small_world, tmp_path), "debt")
    write_desk(report.workspace, override(calm[0], "probability=30"))
    with pytest.warns(UserWarning, match="desk.toml has a mistake"):
        assert set(report.ranking()["layer"]) == {MODEL}
    assert "desk.toml has a mistake" in " ".join(report.scenario(calm[0], {"debt": "+1"}).notes)
    for command in ("cost", "debt", "heat-map"):
        words = [command, calm[0], "--format", "csv", "--workspace", str(report.workspace.root)]
        assert "desk.toml has a mistake" in CliRunner().invoke(app, words).stderr


def test_the_heat_map_takes_the_desks_numbers_for_the_latest_year_alone(public, desk, calm):
    ours, theirs = (foreshock.heat_map(workspace=each.workspace) for each in (desk, public))
    changed = ours.table.join(theirs.table, ["unit", "indicator", "origin", "value"], "anti")
    assert set(changed.drop_nulls("value").select("unit", "origin", "value", "level").rows()) == {
        (unit, desk.origin, 160, "red") for unit in calm[:2]
    }
    assert "Public debt 160†" in [cell["text"] for cell in ours.by_sector()[calm[0]]]
    assert "†" in ours.key and "†" not in theirs.key
