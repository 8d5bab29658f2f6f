"""The FDIC's BankFind API: pages of rows, checked against the total that each reply states."""

import os
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from urllib.parse import urlencode

import polars as pl

from foreshock.errors import SourceError
from foreshock.sources.download import Downloader

URL = "https://api.fdic.gov/banks"
PAGE_ROWS = 10_000
Fields = dict[str, type[pl.DataType]]


@dataclass(frozen=True)
class Reply:
    rows: pl.DataFrame
    total: int
    """Rows that match, on all pages."""
    indexed: date


def read_reply(file: Path, fields: Fields) -> Reply:
    """A field that a row leaves out is null, as is one that the API does not know."""
    reply = pl.read_json(file.read_bytes(), infer_schema_length=None)
    about = reply["meta"][0]
    rows = pl.DataFrame(schema=fields)
    if reply["data"].list.len()[0]:
        given = reply["data"].explode().struct.field("data").struct.unnest()
        rows = given.select(
            (pl.col(name) if name in given.columns else pl.lit(None)).cast(kind).alias(name)
            for name, kind in fields.items()
        )
    indexed = date.fromisoformat(about["index"]["createTimestamp"][:10])
    return Reply(rows, int(about["total"]), indexed)


def page(
    downloader: Downloader,
    endpoint: str,
    fields: Fields,
    query: dict[str, object],
    final_from: date | None = None,
) -> Reply:
    def read(file: Path) -> Reply:
        reply = read_reply(file, fields)
        # A filter that the API does not understand matches nothing, with status 200.
        if reply.rows.is_empty() or reply.rows.to_series().has_nulls():
            raise SourceError(f"It has no rows, or rows without {reply.rows.columns[0]}.")
        return reply

    address = f"{URL}/{endpoint}?{urlencode({'fields': ','.join(fields), **query})}"
    # In a header, so that the key reaches neither the cache's notes nor an error message.
    key = os.environ.get("FDIC_API_KEY", "").strip()
    headers = {"X-Api-Key": key} if key else {}
    return downloader.get(address, read=read, headers=headers, final_from=final_from)


def all_pages(
    downloader: Downloader,
    endpoint: str,
    fields: Fields,
    filters: str,
    final_from: date | None = None,
) -> Reply:
    """Sorted by the first field, which no row may lack."""
    key = next(iter(fields))
    query = {"filters": filters, "sort_by": key, "sort_order": "ASC"}

    def ask(offset: int) -> Reply:
        paging = {"limit": PAGE_ROWS, "offset": offset}
        return page(downloader, endpoint, fields, {**query, **paging}, final_from)

    first = ask(0)
    pages = [first, *map(ask, range(PAGE_ROWS, first.total, PAGE_ROWS))]
    rows = pl.concat(each.rows for each in pages).unique(maintain_order=True)
    if rows.height != first.total:
        raise SourceError(
            f"The FDIC counts {first.total:,} rows for {filters} and gave {rows.height:,}. "
            "Run `foreshock fetch fdic --force`."
        )
    return Reply(rows, first.total, first.indexed)
