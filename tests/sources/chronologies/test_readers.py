import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from support import shared

from foreshock.errors import InputError
from foreshock.sources import packed
from foreshock.sources.registry import read_publishers_file

FILES = {
    "laeven-valencia-2018": "chronologies/SYSTEMIC BANKING CRISES DATABASE_2018.xlsx",
    "laeven-valencia-2020": "chronologies/Laeven_Valencia_2020.xlsx",
    "laeven-valencia-2026": "chronologies/SYSTEMIC_BANKING_CRISES_DATABASE_2026.xlsx",
    "nguyen-castro-wood": "chronologies/Nguyen_Castro_Wood_2022.xlsx",
    "reinhart-rogoff": "chronologies/20160923_global_crisis_data.xlsx",
    "asonuma-trebesch": "chronologies/Asonuma_Trebesch_DEFAULT_DATABASE.xlsx",
    "jst": "replication/JSTdatasetR6.xlsx",
    "boc-boe": "chronologies/BoC-BoE-Database-2022.xlsx",
    "mona": "chronologies/MONA_Description.xlsx",
}
FLAGS = ["ISO", "Year", "Banking Crisis", "Currency Crisis", "Debt Crisis", "Twin Crises"]


def read(name, file):
    source, dataset = read_publishers_file(file)
    assert source.name == name
    return dataset


def real(name):
    dataset = read(name, shared(f"data/{FILES[name]}"))
    assert dataset.unmatched == ()
    return dataset.tables


def workbook(folder, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_the_2026_edition_in_its_zip(tmp_path):
    file = workbook(
        tmp_path,
        {
            "CRISES": [["by Luc Laeven and Fabian Valencia (2026)"]],
            "Crisis Resolution and Outcomes": [
                ["Country", None, "Start", "End"],
                ["Kenya 5/", None, 2008, "2012 5/"],
                ["Peru", None, 2023, "…"],
                ["Atlantis", None, 1990, 1991],
                ["1/ A note."],
            ],
            "Resolution Details": [["Country", "Start 1/"], ["Kenya", datetime(2026, 9, 8)]],
        },
    )
    with zipfile.ZipFile(tmp_path / "download", "w") as archive:
        archive.write(file, "data/book.xlsx")
    dataset = read("laeven-valencia-2026", tmp_path / "download")
    events = dataset.tables["events"].select("unit", "available", "end_year", "borderline")
    assert events.rows() == [
        ("KEN", date(2008, 9, 30), 2012, True),
        ("PER", date(2023, 12, 31), None, False),
    ]
    assert dataset.tables["distress"].select("unit", "end").rows() == [("PER", date(2027, 12, 31))]
    assert dataset.unmatched == ("Atlantis",)


def test_the_later_layout_of_the_default_database(tmp_path):
    header = ["k", "DEBT_COUNTRY", "DEBT_YEAR", "DEBT_TOTAL_2025", "DEBT_LC_DEBT_2025"]
    rows = [["W", "World", 2024, 9, 9], ["G", "Ghana", 2024, 7.5, " ****"]]
    dataset = read("boc-boe", workbook(tmp_path, {"Debt_2025": [["Terms"]] * 64 + [header, *rows]}))
    assert dataset.vintage == "2025"
    assert dataset.tables["observations"].select("indicator", "value", "available").rows() == [
        ("boc-boe.lc_debt", 0, date(2025, 10, 31)),
        ("boc-boe.total", 7.5, date(2025, 10, 31)),
    ]


def test_flags_become_spells_and_the_last_one_stays_open(tmp_path):
    rows = [["KEN", 2000 + i, flag] for i, flag in enumerate([None, 1, 1, 0, 1])]
    tables = read("nguyen-castro-wood", workbook(tmp_path, {"S": [FLAGS, *rows]})).tables
    assert tables["events"].select("start_year", "end_year").rows() == [(2001, 2002), (2004, None)]
    assert tables["coverage"]["year"].to_list() == [2001, 2002, 2003, 2004]
    assert tables["distress"]["end"].to_list() == [date(2005, 12, 31)]


def test_an_edited_file_gets_a_clear_error(tmp_path):
    with pytest.raises(InputError, match=r"layout of Nguyen.*cannot be read"):
        read("nguyen-castro-wood", workbook(tmp_path, {"S": [FLAGS, ["KEN", "soon", 1]]}))


def test_another_workbook_is_not_claimed(tmp_path):
    file = workbook(tmp_path, {"Empty": [], "S": [["Country", "Year"]]})
    assert read_publishers_file(file) is None


def test_a_workbook_past_the_unpacked_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        read_publishers_file(workbook(tmp_path, {"S": [FLAGS]}))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("laeven-valencia-2018", {"banking": 151, "currency": 239, "debt": 76}),
        ("laeven-valencia-2020", {"banking": 151, "currency": 240, "debt": 80}),
        ("laeven-valencia-2026", {"banking": 164}),
        ("nguyen-castro-wood", {"banking": 149, "currency": 419, "debt": 200}),
        ("jst", {"banking": 88}),
    ],
)
def test_counts_in_the_publishers_files(name, counts):
    assert dict(real(name)["events"]["crisis"].value_counts().rows()) == counts


@pytest.mark.parametrize(
    ("name", "unit", "crisis", "dates"),
    [
        ("laeven-valencia-2020", "THA", "currency", (1998, 1, None)),
        ("laeven-valencia-2020", "ARG", "debt", (2001, 11, 2005)),
        ("reinhart-rogoff", "THA", "banking", (1996, None, 2000)),
        ("asonuma-trebesch", "GRC", "debt", (2011, 7, 2012)),
        ("asonuma-trebesch", "LBN", "debt", (2020, 3, None)),
    ],
)
def test_dates_in_the_publishers_files(name, unit, crisis, dates):
    events = real(name)["events"].filter(unit=unit, crisis=crisis)
    assert dates in events.select("start_year", "start_month", "end_year").rows()


def test_amounts_in_the_publishers_files():
    stocks = real("boc-boe")["observations"].filter(unit="GRC", indicator="boc-boe.total")
    assert stocks["value"].max() == pytest.approx(312_420, abs=1)
    loans = real("mona")["arrangements"].filter(unit="ARG", approved=date(2018, 6, 20))
    assert loans["access_sdr_million"].round().unique().sort().to_list() == [35_379, 40_714]
