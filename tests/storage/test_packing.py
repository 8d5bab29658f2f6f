import duckdb
import polars as pl

from foreshock.storage.workspace import ROWS_PER_GROUP, Workspace, packed


def test_coded_text_is_read_and_filtered_as_plain_text(tmp_path):
    # Out of alphabetical order, since readers skip row groups by their least and greatest text.
    names = pl.Series(["m", "z", "a", None], dtype=pl.Enum(["z", "unused", "a", "m"]))
    table = pl.DataFrame({"name": names.gather([0, 1] * ROWS_PER_GROUP + [0, 1, 2, 3])})
    workspace = Workspace(tmp_path)
    workspace.commit({"one": {"names": table}, "other": {"names": packed(table)}})
    (file,) = set(workspace.files("names"))
    assert pl.read_parquet(file).schema == {"name": pl.String}
    assert workspace.read("names", "one").equals(table.cast(pl.String))
    stored = duckdb.read_parquet(str(file))
    for name, rows in {"a": 1, "m": ROWS_PER_GROUP + 1, "z": ROWS_PER_GROUP + 1}.items():
        assert workspace.scan("names", "one").filter(name=name).collect().height == rows
        assert len(stored.filter(f"name = '{name}'").fetchall()) == rows
