"""Finding a unit from what a user typed."""

from collections.abc import Iterable

import polars as pl

from foreshock import countries
from foreshock.errors import InputError, did_you_mean


class Units:
    def __init__(self, listed: pl.DataFrame, holder: str) -> None:
        """`listed` has `unit` and `name`; `holder` is the subject of an error's sentence."""
        listed = listed.unique("unit", keep="first", maintain_order=True)
        self.names: dict[str, str] = dict(listed.select("unit", "name").iter_rows())
        called = listed.group_by(pl.col("name").str.to_lowercase()).agg(pl.col("unit").sort())
        self._called: dict[str, list[str]] = dict(called.iter_rows())
        self._holder = holder

    def find(self, text: str, also_suggest: Iterable[str] = ()) -> str:
        """The unit that a code or a name stands for."""
        named = self._called.get(text.strip().lower(), [])
        if text not in self.names and len(named) > 1:
            raise InputError(f"Several units are called `{text}`. Give one of: {', '.join(named)}.")
        for unit in (text, *named, text.upper(), countries.resolve(text)):
            if unit in self.names:
                return str(unit)
        hint = did_you_mean(text, [*self.names.values(), *also_suggest])
        raise InputError(f"{self._holder} has no unit `{text}`.{hint}")
