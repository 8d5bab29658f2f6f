"""Publishers' own files, as people download them."""

import csv
import gzip
import zipfile

import openpyxl
import polars as pl
import pytest
from support import shared

from foreshock.errors import InputError
from foreshock.sources.registry import read_publishers_file
from foreshock.tables import FAMILIES

SAMPLES = "annual/format_samples"
FILES = [
    (
        f"{SAMPLES}/API_BN.CAB.XOKA.GD.ZS_DS2_en_csv_v2.zip",
        "wdi.BN.CAB.XOKA.GD.ZS",
        "THA",
        "1996",
        -8.03,
    ),
    (
        f"{SAMPLES}/API_FS.AST.PRVT.GD.ZS_DS2_en_csv_v2_37872.csv.gz",
        "wdi.FS.AST.PRVT.GD.ZS",
        "ABW",
        "1986",
        39.464,
    ),
    (f"{SAMPLES}/wdi_databank_export.csv.gz", "wdi.FS.AST.PRVT.GD.ZS", "AFG", "2006", 4.843),
    (f"{SAMPLES}/WEOApr2020all.xls.gz", "weo.NGDP_RPCH", "IDN", "1998", -13.127),
    (f"{SAMPLES}/WEOApr2022alla.xls.gz", "weo.world.NGDP_RPCH", "WLD", "2020", -3.063),
    ("bis/WS_CREDIT_GAP_csv_col.csv.gz", "bis-gap.gap", "ESP", "2007-06", 47.2598),
    ("bis/WS_TC_csv_col.csv.gz", "bis-credit.households", "USA", "2007-12", 98.4),
    ("bis/WS_SPP_csv_col.csv.gz", "bis-property.nominal", "HUN", "1990-03", 13.7611),
    ("bis/WEBSTATS_DSR_DATAFLOW_csv_col.csv", "bis-dsr.private", "USA", "2007-12", 18.3),
    ("bis/WS_CBPOL_csv_flat_monthly.csv.gz", "bis-policy.rate", "USA", "2023-08", 5.375),
    ("annual/PFMH.xlsx", "pfmh.d", "GRC", "2011", 175.1),
    ("annual/OGHIST.xlsx", "income-classes.class", "CHN", "2010", 3),
    ("annual/Fiscal-space-data.xlsx", "fiscal-space.ggdy", "ALB", "2023", 60.019),
    ("annual/EWN-dataset_12-2022.xlsx", "ewn.gdp", "ALB", "1977", 1845.47),
    ("annual/kaopen_2022.xlsx", "chinn-ito.ka_open", "ROU", "2022", 0.8207),
    (
        "global/CMO-Historical-Data-Monthly.xlsx",
        "commodities.crude_oil_brent",
        "WLD",
        "2008-07",
        133.87,
    ),
    ("monthly/gem_2025/Total Reserves.xlsx", "gem.reserves", "THA", "1997-06", 32353),
    ("monthly/gem_2018/Total Reserves.xlsx", "gem.reserves", "THA", "1998-01", 26724),
    ("novel/data_gpr_export.xls", "gpr.GPR", "WLD", "2001-10", 512.5),
    ("novel/tpu_web_latest.xlsx", "tpu.TPU", "WLD", "2025-03", 603.1),
    ("novel/WUI_Data.xlsx", "wui.world", "WLD", "1990-03", 9411.204),
]
VALUES = ["1.25", "1200.5"]
GAP_DIMENSIONS = ("FREQ", "BORROWERS_CTY", "TC_BORROWERS", "TC_LENDERS", "CG_DTYPE")
WEO_HEADINGS = ("WEO Country Code", "ISO", "WEO Subject Code", "Scale")
TABLES = {
    "bis-dsr": [
        ["FREQ", "BORROWERS_CTY", "Borrowers' country", "DSR_BORROWERS", "2019-Q1", "2019-Q2"],
        ["Q", "TR", "Türkiye, Republic of", "P", *VALUES],
    ],
    "bis-gap": [
        [f"{code}:Label" for code in (*GAP_DIMENSIONS, "TIME_PERIOD", "OBS_VALUE")],
        ["Q: Quarterly", "TR: Türkiye", "P: Private", "A: All", "C: Gap", "2019-Q1", VALUES[0]],
        ["Q: Quarterly", "TR: Türkiye", "P: Private", "A: All", "C: Gap", "2019-Q2", VALUES[1]],
    ],
    "wdi": [
        ["Data Source", "World Development Indicators"],
        [],
        ["Country Name", "Country Code", "Indicator Name", "Indicator Code", "2018", "2019"],
        ["Türkiye", "TUR", "Inflation, prices (%)", "FP", *VALUES],
    ],
    "weo": [
        [*WEO_HEADINGS, "2018", "2019", "Estimates Start After"],
        ["186", "TUR", "LUR", "", *VALUES, "2019"],
        ["International Monetary Fund, World Economic Outlook Database, April 2020"],
    ],
}


def read(file):
    return read_publishers_file(file)[1]


def saved(folder, rows, separator=",", encoding="utf-8"):
    with (folder / "file.csv").open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows(rows)
    return folder / "file.csv"


def zipped(file, members):
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file


@pytest.mark.parametrize(("path", "indicator", "unit", "period", "value"), FILES)
def test_one_source_reads_each_file(path, indicator, unit, period, value):
    dataset = read(shared(f"data/{path}"))
    when = pl.col("period").cast(pl.String).str.starts_with(period)
    row = dataset.tables["observations"].filter(when, indicator=indicator, unit=unit)
    assert row["value"].item() == pytest.approx(value, rel=1e-3)
    assert dataset.unmatched == ()
    assert set(dataset.tables["indicators"]["family"]) <= set(FAMILIES)


def test_the_governance_workbook_gives_estimates_only():
    dataset = read(shared("data/novel/wgidataset.xlsx"))
    observations = dataset.tables["observations"]
    assert observations["indicator"].n_unique() == 6
    assert -3.5 < observations["value"].min() < observations["value"].max() < 3


@pytest.mark.parametrize(
    "path", ["annual/gfdd_extract_databank.csv.gz", "bis/WS_LONG_CPI_csv_col.csv.gz"]
)
def test_other_data_in_a_known_layout_is_not_claimed(path):
    assert read_publishers_file(shared(f"data/{path}")) is None


@pytest.mark.parametrize(
    "content", [b"", b"PK\x03\x04", b"\x1f\x8b\x08", b"country,year\nUSA,2020\n"]
)
def test_other_files_are_not_claimed(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert read_publishers_file(tmp_path / "file") is None


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("title", "separator", "decimal", "encoding"),
    [
        ([], ",", ".", "utf-8-sig"),
        ([["Saved by the desk, 5 May; final"], []], ",", ".", "utf-8"),
        ([], ";", ".", "utf-8"),
        ([["Title"]], ";", ",", "cp1252"),
        ([], "\t", ".", "utf-16"),
    ],
)
def test_a_csv_that_was_saved_again(tmp_path, name, title, separator, decimal, encoding):
    rows = [[cell.replace(".", decimal) for cell in row] for row in title + TABLES[name]]
    source, dataset = read_publishers_file(saved(tmp_path, rows, separator, encoding))
    assert source.name == name
    found = dataset.tables["observations"].select("unit", "value").rows()
    assert found == [("TUR", float(value)) for value in VALUES]


@pytest.mark.parametrize("name", ["wdi", "weo"])
def test_headings_in_another_case(tmp_path, name):
    rows = [[cell.lower() if "2018" in row else cell for cell in row] for row in TABLES[name]]
    assert read_publishers_file(saved(tmp_path, rows))[0].name == name


def test_a_workbook_with_a_title_added(tmp_path):
    book = openpyxl.Workbook()
    header = ["ccode", "country_name", "year", "kaopen", "ka_open"]
    for row in ([], ["Title"], [], header, ["PER", "Peru", 2020, 2, 1]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert read(tmp_path / "book.xlsx").tables["observations"]["value"].to_list() == [1, 2]


def test_a_cut_off_file_is_refused(tmp_path):
    whole = gzip.decompress(shared(f"data/{SAMPLES}/WEOApr2020all.xls.gz").read_bytes())
    (tmp_path / "weo.xls").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="lacks the last line"):
        read(tmp_path / "weo.xls")


@pytest.mark.parametrize(
    ("scale", "value", "cause"),
    [("", "1.2x5", "'1.2x5' is not a plain number"), ("a\tb", "1.25", "Line 3 has too many cells")],
)
def test_a_damaged_row_of_the_weo_is_refused(tmp_path, scale, value, cause):
    header, row, footer = TABLES["weo"]
    damaged = ["293", "PER", "LUR", scale, value, "n/a", "2019"]
    with pytest.raises(InputError, match=cause):
        read(saved(tmp_path, [header, row, damaged, footer], "\t"))


def test_rows_of_the_weo_may_end_in_a_tab(tmp_path):
    header, row, footer = TABLES["weo"]
    dataset = read(saved(tmp_path, [header, [*row, ""], footer], "\t"))
    assert dataset.tables["observations"]["value"].to_list() == [1.25, 1200.5]


def test_the_bulk_wdi(tmp_path, monkeypatch):
    monkeypatch.setattr("foreshock.sources.publishers.wdi_bulk.SERIES_PER_BATCH", 1)
    text = (
        "\ufeffCountry Name,Country Code,Indicator Name,Indicator Code,2019,2020\r\n"
        "Chad,TCD,Growth (%),NY.Z,1,\r\nWorld,WLD,Growth (%),NY.Z,2,2\r\n"
        "Chad,TCD,Debt (US$),DT.A,,3\r\nChad,TCD,Empty,SE.E,,\r\nWorld,WLD,World only,SE.W,4,4\r\n"
    )
    dataset = read(zipped(tmp_path / "WDI_CSV.zip", {"WDICSV.csv": text}))
    table = dataset.tables["observations"].cast({pl.Date: pl.String})
    assert table.select("indicator", "unit", "value", "available").rows() == [
        ("wdi-bulk.DT.A", "TCD", 3, "2021-12-31"),
        ("wdi-bulk.NY.Z", "TCD", 1, "2020-07-31"),
    ]
    assert dataset.tables["indicators"]["unit_of_measure"].to_list() == ["US$", "%"]


def test_nd_gain_pads_its_numbers(tmp_path):
    codes = ("gain", "readiness", "vulnerability")
    members = {f"resources/{c}/{c}.csv": "ISO3,Name,1995\nTCD,Chad, 0.5 \n" for c in codes}
    dataset = read(zipped(tmp_path / "nd.zip", members))
    assert dataset.tables["observations"]["value"].to_list() == [0.5] * 3
