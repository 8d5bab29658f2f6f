"""The desk's groups, comments and overrides, read from `desk.toml` in the workspace."""

import datetime
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from foreshock.errors import InputError, did_you_mean
from foreshock.estate.workspace import Workspace
from foreshock.publish.report import study_names
from foreshock.small_files import read_toml
from foreshock.studies.load import built_in_names
from foreshock.units import Units

FILE = "desk.toml"
LARGEST_FILE = 5_000_000
Day = Annotated[datetime.date, Field(strict=True)]
Text = Annotated[str, Field(min_length=1, max_length=2000)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class _Note(_Entry):
    unit: str
    date: Day
    author: Annotated[str, Field(max_length=100)] = ""


class Comment(_Note):
    text: Text


class Override(_Note):
    """A judgement that stands beside the model's figure and is never scored."""

    study: str
    reason: Text
    probability: float | None = Field(None, ge=0, le=1, strict=True)
    alert: Literal["green", "yellow", "red"] | None = None
    until: Day | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.probability is None and self.alert is None:
            raise ValueError("an override needs a `probability`, an `alert` or both")
        return self


class _File(_Entry):
    groups: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    comments: list[Comment] = []
    overrides: list[Override] = []


class Desk:
    """Units are codes here, however the file spelt them. Notes are newest first."""

    def __init__(self, workspace: Workspace) -> None:
        written, self.units = (
            _read(workspace),
            Units(workspace.read("study_units"), "The workspace"),
        )
        studies = [*study_names(workspace), *built_in_names()]
        for override in written.overrides:
            if override.study not in studies:
                hint = did_you_mean(override.study, studies)
                raise InputError(f"{FILE}, overrides: there is no study `{override.study}`.{hint}")
        self.groups = {
            name: list(dict.fromkeys(self._code(unit, f"group {name}") for unit in members))
            for name, members in written.groups.items()
        }
        self.comments = [
            comment.model_copy(update={"unit": self._code(comment.unit, "comments")})
            for comment in sorted(written.comments, key=lambda note: note.date)[::-1]
        ]
        self._overrides = {
            (each.study, self._code(each.unit, "overrides")): each
            for each in sorted(written.overrides, key=lambda note: note.date)
        }

    def overrides(self, study: str, origin: datetime.date) -> dict[str, Override]:
        """Each unit's latest, unless it had lapsed by the origin."""
        return {
            unit: each
            for (name, unit), each in self._overrides.items()
            if name == study and origin <= (each.until or origin)
        }

    def comments_on(self, units: Sequence[str], most: int) -> list[Comment]:
        """The newest few on each unit."""
        found: dict[str, list[Comment]] = {unit: [] for unit in units}
        for comment in self.comments:
            if comment.unit in found:
                found[comment.unit].append(comment)
        return [comment for own in found.values() for comment in own[:most]]

    def _code(self, unit: str, where: str) -> str:
        try:
            return self.units.find(unit)
        except InputError as error:
            raise InputError(f"{FILE}, {where}: {error}") from None


def _read(workspace: Workspace) -> _File:
    path = workspace.root / FILE
    if not path.exists():
        return _File()
    try:
        return _File.model_validate(read_toml(path, LARGEST_FILE))
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(f"no. {p + 1}" if isinstance(p, int) else p for p in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "date_type":
            message = "write the date as 2026-12-31, with no quotes"
        raise InputError(f"{FILE} has a mistake at {place}: {message}.") from None
