"""From the bytes of a CSV file to its cells, whatever its encoding and separator."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import chardet
import polars as pl

_SEPARATORS = "\t;|,"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SAMPLED_LINES = 200


def decode(content: bytes, errors: str = "replace") -> str:
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise ValueError("it is not text")
    return io.TextIOWrapper(io.BytesIO(content), found["encoding"], errors).read()


def dialect(text: str) -> tuple[str, int]:
    """The separator that splits most lines alike, and the longest row that it gives.

    csv.Sniffer is misled by titles and by decimal commas.
    """
    lines = list(islice(io.StringIO(text[: csv.field_size_limit()]), _SAMPLED_LINES))
    widths = {
        separator: [
            len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
        ]
        for separator in _SEPARATORS
    }

    def lines_alike(separator: str) -> int:
        return max(Counter(n for n in widths[separator] if n > 1).values(), default=0)

    best = max(_SEPARATORS, key=lines_alike)
    return best, max(widths[best], default=1)


def scan_cells(text: str, separator: str, width: int, *, quoted: bool = True) -> pl.LazyFrame:
    """Every line as a row of text. One spare column catches rows that are longer than `width`."""
    names = separator.join(f"c{index}" for index in range(width + 1))
    text = re.sub(f'{re.escape(separator)} +"', f'{separator}"', text)
    return pl.scan_csv(
        f"{names}\n{text}".encode(),
        separator=separator,
        quote_char='"' if quoted else None,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
