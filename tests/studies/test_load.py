import pytest

from foreshock.errors import StudyError
from foreshock.studies.load import built_in_names, load_study
from foreshock.studies.variants import variant


def study_from(tmp_path, text):
    file = tmp_path / "My study.toml"
    file.write_text(text, encoding="utf-8-sig")
    return load_study(file)


@pytest.mark.parametrize("name", built_in_names())
def test_built_in_studies_load_under_their_own_name(name):
    assert load_study(name).name == name


def test_extending_changes_only_what_is_named(tmp_path):
    text = 'extends = "debt"\n[protocol]\nseed = 7\n[predictors]\ndepreciation = false\n'
    mine, debt = study_from(tmp_path, text), load_study("debt")
    assert (mine.name, mine.variant_of, mine.protocol.seed) == ("my-study", "debt", 7)
    assert debt.predictors.keys() - mine.predictors.keys() == {"depreciation"}
    assert (mine.rivals, mine.protocol.train_from) == (debt.rivals, debt.protocol.train_from)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'extends = "debt"\n[protocol]\nhorizon_year = 3',
            "protocol.horizon_year.*`horizon_years`",
        ),
        ('extends = "debt"\n[protocol]\nhorizon_years = 9', "protocol.horizon_years"),
        ('extends = "debt"\n[headline.members]\nlogitt = 1', "Did you mean `logit`"),
        ('extends = "dept"', "Did you mean `debt`"),
        ('extends = "My study.toml"', "extends itself"),
        ("title = ", "as TOML"),
        ('title = "x"', "events: this key is needed"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(StudyError, match=message):
        study_from(tmp_path, text)


def test_a_new_design_is_a_new_variant_but_a_new_cost_is_not():
    debt = load_study("debt")
    longer, dearer = variant("debt", horizon=3, real_time=True), variant("debt", miss_cost=30)
    assert (longer.name, longer.variant_of) == ("debt.3y.real-time", "debt")
    assert longer.fingerprint != debt.fingerprint
    assert (dearer.name, dearer.fingerprint) == ("debt", debt.fingerprint)


def test_a_removed_model_leaves_the_headline(tmp_path):
    mine = study_from(tmp_path, 'extends = "debt"\n[models]\nboosting = false\n')
    assert load_study("debt").headline.members.keys() - mine.headline.members.keys() == {"boosting"}


@pytest.mark.parametrize("name", ["debt", "bluwstein"])
def test_a_users_file_cannot_replace_a_built_in_studys_results(tmp_path, name):
    file = tmp_path / f"{name}.toml"
    file.write_text('extends = "debt"', encoding="utf-8")
    with pytest.raises(StudyError, match="would replace the results"):
        load_study(file)
    file.write_text('name = "mine"\nextends = "debt"', encoding="utf-8")
    assert load_study(file).name == "mine"
