from foreshock.sources.registry import all_sources
from foreshock.studies.load import load_study


def test_the_wide_study_names_real_sources_and_thins_every_models_predictors():
    study = load_study("wide-debt")
    assert set(study.wide.sources) <= set(all_sources())
    assert [
        name for name, spec in study.models.items() if not (spec.select or spec.predictors)
    ] == []
