import io
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest
from provider_support import Reply, refuse_connections

from foreshock.errors import InputError, WorkspaceError
from foreshock.sources.series import Series, to_dataset
from foreshock.sources.source import Source
from foreshock.storage import refresh as module
from foreshock.storage.held import held_sources
from foreshock.storage.refresh import add_extract, refresh, remove_extract
from foreshock.storage.workspace import Workspace

pytest_plugins = ["provider_support"]

HEADER = b"unit,code,period,value\n"
GOOD = Reply(HEADER + b"USA,a,2020,1\nFRA,a,2020,2\nUSA,b,2020,3\nOz,a,2020,4\n")


def parse(source, content):
    series = dict.fromkeys("abc", Series("Name", "real", "%"))
    return to_dataset(source, pl.read_csv(io.BytesIO(content)), series, lag_months=6)


@pytest.fixture
def parsed():
    return []


@pytest.fixture
def sources(monkeypatch, parsed, provider):
    def make(name):
        def read(file):
            parsed.append(name)
            return parse(known[name], file.read_bytes())

        url = f"https://{name}.example/data.csv"
        return Source(
            name, name, "CC0", "6 months", "inferred", lambda d: d.get(url, read=read), closed=True
        )

    known = {name: make(name) for name in ("one", "two")}
    monkeypatch.setattr(module, "all_sources", lambda: known)
    provider.script = {"one": [GOOD], "two": [GOOD]}
    return known


def values(workspace):
    return workspace.read("observations", "source/one").select("indicator", "unit", "value").rows()


def test_a_fresh_source_is_neither_downloaded_nor_parsed_again(
    sources, provider, parsed, tmp_path, monkeypatch
):
    workspace = Workspace(tmp_path)
    first = refresh(workspace, ["one"])
    assert first.select("status", "age_days", "unmatched").row(0) == ("fresh", 0, ["Oz"])
    assert values(workspace) == [("one.a", "FRA", 2), ("one.a", "USA", 1), ("one.b", "USA", 3)]
    assert refresh(workspace, ["one"]).equals(first)
    assert (len(provider.requests), len(parsed)) == (1, 1)
    monkeypatch.setattr(module, "code_version", lambda _: "99")
    refresh(workspace, ["one"])
    assert (len(provider.requests), len(parsed)) == (1, 2)
    refresh(workspace, ["one"], force=True)
    assert len(provider.requests) == 2


def test_one_failure_does_not_stop_the_others(sources, provider, tmp_path):
    provider.script["one"] = [Reply(status=503)]
    sources["odd"] = replace(sources["one"], name="odd", fetch=lambda _: 1 / 0)
    sources["manual"] = replace(sources["one"], name="manual", fetch=None, read_file=print)
    workspace = Workspace(tmp_path)
    report = refresh(workspace, sources)
    assert report["status"].to_list() == ["missing", "fresh", "missing", "missing"]
    assert "503" in report["problem"][0] and "foreshock add" in report["problem"][3]
    assert workspace.owners() == ["source/two"]


@pytest.mark.parametrize("bad", [HEADER, b"<html></html>", b"country,year\nUSA,2020\n"])
def test_bad_replies_leave_the_tables_as_they_were(sources, provider, tmp_path, bad):
    provider.script["one"] = [GOOD, Reply(bad)]
    workspace = Workspace(tmp_path)
    refresh(workspace, ["one"])
    before = workspace.files("observations")
    assert refresh(workspace, ["one"], force=True)["status"].item() == "stale"
    assert workspace.files("observations") == before


def test_out_of_reach_or_offline_old_tables_stay_without_parsing(
    sources, parsed, tmp_path, monkeypatch
):
    workspace = Workspace(tmp_path)
    refresh(workspace, ["one"])
    sources["one"] = replace(sources["one"], max_age=timedelta(0))
    refuse_connections(monkeypatch)
    report = refresh(workspace, sources)
    assert report.select("status", "unreachable").rows() == [("stale", True), ("missing", True)]
    report = refresh(workspace, sources, offline=True)
    assert report.select("status", "unreachable").rows() == [("stale", False), ("missing", False)]
    assert parsed == ["one"]


def test_a_download_of_today_is_late_if_its_data_are(sources, tmp_path, monkeypatch):
    sources["one"] = replace(sources["one"], closed=False)
    workspace = Workspace(tmp_path)
    for day, status, months in ((date(2022, 7, 31), "fresh", None), (date(2023, 1, 31), "late", 7)):
        for each in ("refresh", "held"):
            monkeypatch.setattr(f"foreshock.storage.{each}.today", lambda day=day: day)
        report = refresh(workspace, ["one"])
        assert report.select("status", "data_to").row(0) == (status, date(2020, 12, 31))
        assert (
            report["months_late"].item() == held_sources(workspace)["months_late"].item() == months
        )


def test_a_second_route_does_not_shorten_a_series_and_is_still_named_offline(
    sources, tmp_path, monkeypatch
):
    workspace, source = Workspace(tmp_path), sources["one"]
    refresh(workspace, ["one"])
    older = parse(source, HEADER + b"USA,a,2019,7\nUSA,b,2020,8\n")
    sources["one"] = replace(source, fetch=lambda _: replace(older, shortfalls=("A copy.",)))
    report = refresh(workspace, ["one"], force=True)
    assert report["problem"].item() == "A copy. An earlier download gave 1 series."
    assert [value for *_, value in values(workspace)] == [2, 1, 8]
    sources["one"] = replace(source, fetch=lambda _: older)
    monkeypatch.setattr(module, "code_version", lambda _: "99")
    assert refresh(workspace, ["one"], offline=True).equals(report)


def extract(workspace, source, rows, name="mine"):
    addition = {"additions": pl.DataFrame({"name": [name]})}
    add_extract(workspace, source, parse(source, HEADER + rows), addition)


def test_an_extract_outlasts_a_download_and_its_removal_restores_it(sources, tmp_path):
    workspace, source = Workspace(tmp_path), sources["one"]
    refresh(workspace, ["one"])
    downloaded = workspace.files("observations")
    extract(workspace, source, b"USA,a,2021,10\nFRA,a,2019,20\nUSA,c,2020,30\n")
    both = [20, 2, 1, 10, 3, 30]
    assert [value for *_, value in values(workspace)] == both
    assert refresh(workspace, ["one"], force=True)["status"].item() == "fresh"
    assert [value for *_, value in values(workspace)] == both
    assert workspace.read("indicators")["indicator"].to_list() == ["one.a", "one.b", "one.c"]
    remove_extract(workspace, source, "mine")
    assert workspace.files("observations") == downloaded and workspace.owners() == ["source/one"]


def test_an_extract_does_not_pass_for_the_download(sources, tmp_path):
    workspace, source = Workspace(tmp_path), sources["one"]
    extract(workspace, source, b"USA,c,2020,30\n")
    refresh(workspace, ["one"])
    assert len(values(workspace)) == 4


def test_a_series_that_release_0_1_0_cut_short_heals_at_the_next_fetch(sources, tmp_path):
    workspace, source = Workspace(tmp_path), sources["one"]
    refresh(workspace, ["one"])
    cut = parse(source, HEADER + b"USA,a,2021,10\nFRA,a,2020,2\nUSA,b,2020,3\n").tables
    about = workspace.read("sources").with_columns(by_hand=["one.a"], read_by=pl.lit("0.1.0"))
    workspace.commit({"source/one": {**cut, "sources": about}})
    refresh(workspace, ["one"], offline=True)
    assert [value for *_, value in values(workspace)] == [2, 1, 10, 3]
    assert workspace.read("additions")["name"].to_list() == ["one_by_hand"]
    remove_extract(workspace, source, "one_by_hand")
    assert [value for *_, value in values(workspace)] == [2, 1, 3]


def test_a_damaged_source_is_read_again_from_its_download(sources, provider, tmp_path):
    workspace = Workspace(tmp_path)
    refresh(workspace, ["one"])
    whole = values(workspace)
    workspace.files("observations")[0].write_bytes(b"PAR1")
    with pytest.raises(WorkspaceError, match="foreshock fetch one"):
        values(workspace)
    refresh(workspace, ["one"], offline=True)
    assert values(workspace) == whole and len(provider.requests) == 1


def test_an_unknown_source(sources, tmp_path):
    with pytest.raises(InputError, match="Did you mean `one`"):
        refresh(Workspace(tmp_path), ["onee"])
