import shutil
from collections import Counter

import polars as pl
import pytest
from reuse_support import FOLDS, STUDY, lay_world, results_in, run_few

from foreshock.api import site
from foreshock.api import update as job
from foreshock.backtest import fit_cache, fitting
from foreshock.sources import simulated
from foreshock.storage import cache
from foreshock.storage.workspace import Workspace

MEMBERS = [*STUDY.models, *STUDY.rivals]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = lay_world(tmp_path_factory.mktemp("first"))
    run_few(folder)
    return folder


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first, tmp_path / "again")


@pytest.fixture
def done(monkeypatch):
    """Counts each member fitted, study run and site built. The site itself is left unbuilt."""
    counts, fit, study = Counter(), fitting.fit_members, job.run_study

    def counted_fit(candidates, *rest):
        counts.update(each.name for each in candidates)
        return fit(candidates, *rest)

    monkeypatch.setattr(fitting, "fit_members", counted_fit)
    monkeypatch.setattr(
        job, "run_study", lambda *a, **k: counts.update(["study"]) or study(*a, **k)
    )
    monkeypatch.setattr(site, "build_site", lambda *_: counts.update(["site"]))
    return counts


def fresh_results(folder, monkeypatch, *changes, **options):
    monkeypatch.setenv("FORESHOCK_NO_CACHE", "1")
    run_few(folder, *changes, **options)
    return results_in(folder)


def test_an_unchanged_run_does_nothing(first, folder, done):
    assert run_few(folder).forecasts.height
    assert not done
    assert results_in(folder) == results_in(first)


@pytest.mark.parametrize(
    ("changes", "as_of", "fitted"),
    [
        ({}, "2025-11-30", {}),
        ({}, "2025-12-31", dict.fromkeys(MEMBERS, 1)),
        ({"alerts": {"miss_cost": 3}}, "2025-10-31", {}),
        ({"models": {"probit": {"kind": "probit"}}}, "2025-10-31", {"probit": FOLDS}),
        ({"models": {"logit": {"params": {"C": 1.0}}}}, "2025-10-31", {"logit": FOLDS}),
    ],
)
def test_a_change_refits_only_what_it_touches(folder, done, monkeypatch, changes, as_of, fitted):
    run_few(folder, changes, as_of=as_of)
    assert done == {"study": 1, "site": 1} | fitted
    assert results_in(folder) == fresh_results(folder, monkeypatch, changes, as_of=as_of)


def test_a_revised_value_refits_the_folds_that_train_on_it(first, folder, done, monkeypatch):
    revised = (pl.col("indicator") == "simulated.debt") & (pl.col("period").dt.year() == 2020)
    value = pl.when(revised).then(pl.col("value") * 2).otherwise("value")
    lay_world(folder, observations=simulated.world()["observations"].with_columns(value=value))
    run_few(folder)
    assert 0 < done["logit"] < FOLDS
    assert results_in(first) != results_in(folder) == fresh_results(folder, monkeypatch)


def test_other_code_refits_everything(folder, done, monkeypatch):
    monkeypatch.setattr(cache, "code_version", lambda: "newer")
    monkeypatch.setattr(fit_cache, "fitting_version", lambda: "newer")
    run_few(folder)
    assert done == {"study": 1, "site": 1} | dict.fromkeys(MEMBERS, FOLDS)


def test_a_classifier_named_by_import_path_is_always_refitted(folder, done):
    for _ in range(2):
        run_few(folder, {"models": {"bayes": {"kind": "sklearn.naive_bayes.GaussianNB"}}})
    assert (done["bayes"], done["logit"]) == (2 * FOLDS, 0)


def test_damage_to_the_cache_and_a_table_is_made_good(first, folder, done):
    (table,) = Workspace(folder).files("scores")
    whole = table.read_bytes()
    for file in (table, *sorted((folder / "cache").iterdir())[::2]):
        file.write_bytes(file.read_bytes()[:-9])
    run_few(folder)
    assert table.read_bytes() == whole
    assert results_in(folder) == results_in(first)


@pytest.mark.parametrize("edited", ["desk.toml", "site/index.html"])
def test_an_edit_to_the_desk_or_the_site_rebuilds_only_the_site(folder, done, edited):
    (folder / edited).write_text("# edited", encoding="utf-8")
    run_few(folder)
    assert done == {"site": 1}
