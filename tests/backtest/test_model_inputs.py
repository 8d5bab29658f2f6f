"""A model may name indicators of the catalogue that are not among the study's predictors."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from world_support import run_in_world, small_study

from foreshock.errors import StudyError
from foreshock.indicators.inputs import sources_needed
from foreshock.studies.load import amend, load_study
from foreshock.studies.variants import variant


def with_model(study, *names):
    members = study.headline.members or dict.fromkeys([*study.models, *study.rivals], 1.0)
    models = {"extra": {"kind": "logit", "predictors": list(names)}}
    return amend(study, {"models": models, "headline": {"members": members}})


def test_no_other_model_sees_them(small_world, tmp_path):
    # The catalogue's price factor reads the simulated world's inflation.
    wider = run_in_world(tmp_path, with_model(small_study(), "price_factor"))
    forecasts = wider.read("forecasts")
    assert forecasts.filter(model="extra")["score"].n_unique() > 100
    others = forecasts.filter(pl.col("model") != "extra")
    assert_frame_equal(others, small_world.read("forecasts"), check_exact=True)
    assert wider.read("predictors").filter(role="model")["indicator"].to_list() == ["price_factor"]


def test_a_misspelt_name_is_refused_before_anything_is_fetched():
    with pytest.raises(StudyError, match=r"models\.extra names `prise_factor`.*`price_factor`"):
        sources_needed(with_model(load_study("debt"), "prise_factor"))


def test_a_rivals_own_formula_cannot_pass_for_the_catalogues():
    study = amend(load_study("debt"), {"rivals": {"price_factor": {"formula": "2 * inflation"}}})
    with pytest.raises(StudyError, match="that rival needs another name"):
        sources_needed(with_model(study, "price_factor"))


def test_the_dynamic_factor_logit_races_among_economies_only():
    race = variant("currency", race=True)
    assert "dynamic-factor-logit" in race.models.keys() - race.headline.members.keys()
    assert "bis-property" in set(sources_needed(race)) - set(sources_needed(load_study("currency")))
    assert "dynamic-factor-logit" not in variant("bank-failure", race=True).models
