import pytest
from world_support import run_in_world, small_study

# Simulated series under the catalogue's names, with predictors derived from them.
DERIVED = {
    "exchange_rate": {"formula": "'simulated.rainfall'"},
    "depreciation": 1,
    "public_debt": {"formula": "'simulated.debt'", "sign": 1},
    "debt": {"formula": "public_debt", "sign": 1},
    "public_debt_change": 1,
    "foreign_currency_debt_share": {"formula": "4 * 'simulated.ageing'"},
    "debt_to_reserves": {"formula": "public_debt / reserves", "sign": 1},
    "neighbours_debt": {"formula": "region(public_debt)"},
}


@pytest.fixture(scope="session")
def derived_world(tmp_path_factory):
    study = small_study(predictors=DERIVED, protocol={"first_origin": 2021})
    return run_in_world(tmp_path_factory.mktemp("derived"), study)
