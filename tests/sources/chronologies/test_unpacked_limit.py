import polars as pl
import pytest

from foreshock.errors import SourceError
from foreshock.sources import packed
from foreshock.sources.chronologies import jst


def test_a_workbook_past_the_unpacked_limit_is_refused(tmp_path, monkeypatch):
    file = tmp_path / "book.xlsx"
    pl.DataFrame({"year": [2000]}).write_excel(file)
    assert jst.read_file(file) is None
    monkeypatch.setattr(packed, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(SourceError, match="unpacks to over"):
        jst.read_file(file)
