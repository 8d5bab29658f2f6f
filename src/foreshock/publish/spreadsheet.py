"""CSV and Excel files in which text stays text."""

import io
from collections.abc import Mapping
from datetime import date

import polars as pl

WIDEST_COLUMN = 60
ALERT_TINTS = {"red": "#f6dcd8", "yellow": "#fbf0d0"}


def csv_text(frame: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    nested = [name for name, kind in frame.schema.items() if kind.is_nested()]
    flat = frame.with_columns(
        pl.Series(name, [None if cell is None else str(cell) for cell in frame[name].to_list()])
        for name in nested
    )
    return flat.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1")).write_csv()


def workbook(sheets: Mapping[str, pl.DataFrame], per_cents: frozenset[str]) -> bytes:
    """A sheet for each frame, with filters and a fixed heading. `per_cents` names columns."""
    from xlsxwriter import Workbook  # every command that prints a table imports this module

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        heading = book.add_format(
            {"bold": True, "font_color": "white", "bg_color": "#1d3f5e", "text_wrap": True}
        )
        tints = {word: book.add_format({"bg_color": tint}) for word, tint in ALERT_TINTS.items()}
        for title, frame in sheets.items():
            sheet = book.add_worksheet(title)
            for column, values in enumerate(frame):
                style = book.add_format(_style(values, values.name in per_cents, frame.height))
                sheet.set_column(column, column, _width(values), style)
                sheet.write_string(0, column, values.name, heading)
                for row, value in enumerate(values, start=1):
                    if isinstance(value, str):
                        tint = tints.get(value) if values.name.lower().endswith("alert") else None
                        sheet.write_string(row, column, _plain(value), tint or style)
                    elif value is not None:
                        sheet.write(row, column, value, style)
            sheet.set_row(0, 32)
            sheet.freeze_panes(1, 2)
            sheet.autofilter(0, 0, frame.height, frame.width - 1)
    return content.getvalue()


def _plain(text: str) -> str:
    """XlsxWriter takes text between <r> and </r> for XML of its own."""
    return text + " " if text.startswith("<r>") and text.endswith("</r>") else text


def _style(values: pl.Series, per_cent: bool, rows: int) -> dict[str, object]:
    if values.dtype.to_python() is date:
        return {"num_format": "yyyy-mm-dd", "valign": "top"}
    if values.dtype.is_float():
        return {"num_format": "0.0%" if per_cent else "0.000", "valign": "top"}
    # Wrapping a long list's sentences would leave few rows on the screen.
    return {"text_wrap": rows < 30, "valign": "top"}


def _width(values: pl.Series) -> int:
    longest = values.str.len_chars().max() if values.dtype == pl.String else 0
    return min(max(longest if isinstance(longest, int) else 0, 11) + 2, WIDEST_COLUMN)
