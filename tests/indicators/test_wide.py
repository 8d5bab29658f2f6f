import pytest
from world_support import run_in_world, small_study

from foreshock.errors import MissingDataError
from foreshock.sources.registry import all_sources
from foreshock.studies.load import load_study
from foreshock.studies.schema import Rival


def test_the_wide_study_names_real_sources_and_thins_every_models_predictors():
    study = load_study("wide-debt")
    assert set(study.wide.sources) <= set(all_sources())
    assert [
        name for name, spec in study.models.items() if not (spec.select or spec.predictors)
    ] == []


def test_a_wide_study_whose_sources_are_all_missing_says_so(tmp_path):
    bare = {"predictors": {}, "rivals": {"best": Rival(best_column=True)}}
    study = small_study(wide={"sources": ["wgi"]}).model_copy(update=bare)
    with pytest.raises(MissingDataError, match="has no predictors"):
        run_in_world(tmp_path, study)
