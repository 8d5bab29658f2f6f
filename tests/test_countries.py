import json

import polars as pl
import pytest
from support import shared

from foreshock import countries


@pytest.mark.parametrize(
    ("unit", "spellings"),
    [
        ("NAM", ["NA", "nam", " Namibia "]),
        ("XKX", ["Kosovo", "KOS", "UVK", "KSV", "XK", "Kosovo, Republic of"]),
        ("TUR", ["Türkiye", "TURKIYE", "Turkey", "Türkiye, Republic of"]),
        ("COD", ["Congo, Dem. Rep.", "Democratic Republic of the Congo", "ZAR", "Zaire"]),
        ("COG", ["Congo, Rep.", "Republic of the Congo"]),
        ("CIV", ["Côte d\u2019Ivoire", "Cote d'Ivoire", "Ivory Coast"]),
        ("ARG", ["Argentina 8/", "Argentina*", "Argentina (2)", "Argentina¹", "Argentina 3/ 5/"]),
        ("KNA", ["St. Kitts & Nevis", "Saint Kitts and Nevis"]),
        ("SUN", ["U.S.S.R.", "USSR (former)"]),
        (None, ["Congo", "Germny", "n.a.", "N/A", "", "111", "World", "Virgin Islands"]),
    ],
)
def test_resolve(unit, spellings):
    assert {countries.resolve(text) for text in spellings} == {unit}


def test_no_spelling_is_claimed_twice():
    for row in countries._table().iter_rows(named=True):
        for text in filter(
            None, [row["unit"], row["alpha2"], row["name"], *(row["aliases"] or "").split("|")]
        ):
            assert (countries.resolve(text), countries.is_aggregate(text)) == (row["unit"], False)
    assert countries.economies()["imf_code"].drop_nulls().is_unique().all()
    assert countries.economies()["region"].null_count() == 0


def test_with_units_drops_aggregates_and_reports_the_rest():
    frame = pl.DataFrame({"name": ["Chad", "Euro area", "G001", "Atlantis", None, "Congo"]})
    kept, unmatched = countries.with_units(frame, "name")
    assert (kept["unit"].to_list(), unmatched) == (["TCD"], ("Atlantis", "Congo"))
    kept, unmatched = countries.with_units(frame, "name", {"Congo": "COG"})
    assert (kept["unit"].to_list(), unmatched) == (["TCD", "COG"], ("Atlantis",))


def test_imf_numbers():
    kept, _ = countries.with_units(pl.DataFrame({"n": [111, 512]}), "n", countries.imf_numbers())
    assert kept["unit"].to_list() == ["USA", "AFG"]


def test_suggest():
    assert countries.suggest("Germny") == ["Germany"]
    assert set(countries.suggest("Congo")) == {"DR Congo", "Republic of Congo"}
    assert countries.suggest("qqqq") == []


def test_every_code_of_the_imf_and_the_world_bank_is_known():
    reply = json.loads(shared("providers/replies/imf/v30_codelist_country.json").read_bytes())
    for code in reply["data"]["codelists"][0]["codes"]:
        assert countries.resolve(code["id"]) or countries.is_aggregate(code["id"])
    bank = pl.read_csv(shared("data/annual/wb_country_metadata.csv"))
    for code, region, name in bank.select("Country Code", "Region", "TableName").rows():
        assert countries.resolve(name) == countries.resolve(code) == (code if region else None)
        assert countries.is_aggregate(code) == (not region)
