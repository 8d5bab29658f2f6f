"""The one reader of tables, users' and publishers': CSV, Excel, Parquet, Stata and data frames."""

from foreshock.sources.sheets.files import Readable, checked_path, read_table
from foreshock.sources.sheets.table import Table, snake_case

__all__ = ["Readable", "Table", "checked_path", "read_table", "snake_case"]
