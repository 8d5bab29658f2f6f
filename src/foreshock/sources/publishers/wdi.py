"""The World Development Indicators that the built-in studies use, by API."""

import re
from pathlib import Path

import polars as pl

from foreshock.sources.download import Downloader
from foreshock.sources.packed import read_unpacked
from foreshock.sources.publishers._files import by_hand, opening
from foreshock.sources.publishers._world_bank import LICENCE, WDI_LAG, fetch_indicators, wdi_series
from foreshock.sources.series import to_dataset, years_to_rows
from foreshock.sources.source import Dataset, Source

CODES = (
    "NY.GDP.MKTP.CD",  # GDP in dollars
    "NY.GDP.MKTP.CN",  # GDP in local currency
    "NY.GDP.MKTP.KD.ZG",  # growth
    "NY.GDP.PCAP.CD",  # GDP per head, current dollars
    "NY.GDP.PCAP.KD",  # GDP per head, constant dollars
    "NY.GDP.DEFL.KD.ZG",  # inflation of the GDP deflator
    "FP.CPI.TOTL",  # consumer prices
    "FP.CPI.TOTL.ZG",  # inflation
    "NE.GDI.TOTL.ZS",  # investment
    "NY.GNS.ICTR.ZS",  # saving
    "SL.UEM.TOTL.ZS",  # unemployment
    "PA.NUS.FCRF",  # exchange rate
    "PX.REX.REER",  # real effective exchange rate
    "FS.AST.PRVT.GD.ZS",  # private credit
    "FD.AST.PRVT.GD.ZS",  # bank credit
    "FM.LBL.BMNY.GD.ZS",  # broad money
    "FM.LBL.BMNY.ZG",  # broad money growth
    "FM.LBL.BMNY.IR.ZS",  # broad money to reserves
    "FR.INR.RINR",  # real interest rate
    "FB.AST.NPER.ZS",  # non-performing loans
    "FB.BNK.CAPA.ZS",  # bank capital
    "FI.RES.TOTL.CD",  # reserves
    "FI.RES.TOTL.MO",  # reserves in months of imports
    "NE.IMP.GNFS.CD",  # imports in dollars
    "NE.IMP.GNFS.ZS",  # imports
    "NE.EXP.GNFS.CD",  # exports in dollars
    "NE.EXP.GNFS.ZS",  # exports
    "BN.CAB.XOKA.GD.ZS",  # current account
    "BX.KLT.DINV.WD.GD.ZS",  # foreign direct investment
    "BX.TRF.PWKR.DT.GD.ZS",  # remittances
    "TX.VAL.FUEL.ZS.UN",  # fuel exports
    "TX.VAL.MMTL.ZS.UN",  # ore and metal exports
    "NY.GDP.TOTL.RT.ZS",  # resource rents
    "TT.PRI.MRCH.XD.WD",  # terms of trade
    "DT.DOD.DECT.CD",  # external debt in dollars
    "DT.DOD.DECT.GN.ZS",  # external debt
    "DT.DOD.DPPG.CD",  # public external debt
    "DT.DOD.DSTC.CD",  # short-term debt in dollars
    "DT.DOD.DSTC.IR.ZS",  # short-term debt to reserves
    "DT.DOD.DSTC.ZS",  # short-term share of external debt
    "DT.TDS.DECT.EX.ZS",  # debt service to exports
    "DT.TDS.DECT.GN.ZS",  # debt service to income
    "DT.TDS.DPPG.GN.ZS",  # public debt service to income
    "GC.XPN.INTP.RV.ZS",  # interest to revenue
    "GC.REV.XGRT.GD.ZS",  # revenue
    "GC.DOD.TOTL.GD.ZS",  # central government debt
    "SP.POP.TOTL",  # population
    "SP.POP.GROW",  # population growth
    "SP.POP.DPND",  # dependency ratio
    "SP.POP.65UP.TO.ZS",  # share aged 65 and over
)

_MEMBER = r"^API_.*\.csv$"
_DATABASE = b"World Development Indicators"


def _is_download(file: Path) -> bool:
    first = opening(file, _MEMBER).partition(b"\n")[0]
    databank = all(heading in first for heading in (b"Country Code", b"Series Code", b" [YR"))
    return databank or (b"Data Source" in first and _DATABASE in first)


def _read_download(file: Path) -> Dataset | None:
    """A series' own CSV or zip, which has a preamble, or a DataBank export, which has a footer."""
    content = read_unpacked(file, _MEMBER)
    notes = content[:200] + content[-2000:]
    if _DATABASE not in notes:
        return None  # DataBank exports other databases in the same layout
    header = content.rfind(b"\n", 0, content.index(b"Country Code")) + 1
    wide = pl.read_csv(
        content[header:], infer_schema=False, encoding="utf8-lossy", truncate_ragged_lines=True
    ).rename(lambda heading: heading.replace("Series ", "Indicator ").partition(" [YR")[0])
    wide = wide.rename({"Country Code": "unit", "Indicator Code": "code"}).drop_nulls("code")
    names = dict(wide.select("code", "Indicator Name").unique().rows())
    series = {code: wdi_series(code, name or code) for code, name in names.items()}
    return to_dataset(SOURCE, years_to_rows(wide), series, lag_months=12, vintage=_updated(notes))


def _updated(notes: bytes) -> str | None:
    text = notes.decode("latin-1")
    if american := re.search(r"Last Updated: (\d\d)/(\d\d)/(\d{4})", text):
        return american.expand(r"\3-\1-\2")
    iso = re.search(r"Last Updated Date\W+(\d{4}-\d\d-\d\d)", text)
    return iso[1] if iso else None


def _fetch(downloader: Downloader) -> Dataset:
    return fetch_indicators(downloader, SOURCE, 2, CODES)


SOURCE = Source(
    "wdi",
    "World Development Indicators, selected series",
    LICENCE,
    WDI_LAG,
    "recorded",
    _fetch,
    by_hand(_is_download, _read_download),
)
SOURCES = (SOURCE,)
