"""What the results of one study owe to another's: a floor, and the chance of any crisis."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Self

import polars as pl

from foreshock.backtest.any_crisis import Risk, any_crisis_tables
from foreshock.backtest.horizons import FIGURES
from foreshock.crises.outcomes import KEY
from foreshock.errors import StudyError
from foreshock.indicators.catalogue import Column
from foreshock.sources import simulated
from foreshock.storage.owners import ANY_CRISIS, STUDY, current_name
from foreshock.storage.workspace import Changes, Workspace, unpacked
from foreshock.studies.load import DEFAULT_STUDIES
from foreshock.studies.schema import Study
from foreshock.studies.vocabulary import FLOOR, HEADLINE
from foreshock.tables import Tables


@dataclass(frozen=True)
class Stored:
    """Studies' tables as they will be once `changes` are committed."""

    workspace: Workspace
    changes: Changes

    def study(self, name: str | None) -> Study | None:
        """None if it has no sound results with horizons."""
        owner = f"{STUDY}{name}"
        held = self.workspace.files("horizons", owner) and self.workspace.is_intact(owner)
        if name is None or not (owner in self.changes or held):
            return None
        return Study.model_validate_json(self.scan(name, "studies").collect()["definition"][0])

    def scan(self, name: str, table: str) -> pl.LazyFrame:
        fresh = self.changes.get(STUDY + name)
        return unpacked(fresh[table]) if fresh else self.workspace.scan(table, STUDY + name)

    def forecasts(self, name: str) -> pl.LazyFrame:
        return pl.concat(self.scan(name, table) for table in ("forecasts", "interim_forecasts"))


@dataclass(frozen=True)
class Included:
    """The study that `events.includes` names, and the chances that it shows, by `months`."""

    study: Study
    chances: pl.DataFrame

    @classmethod
    def of(cls, study: Study, stored: Stored) -> Self | None:
        """None unless it has been run, over the same window and on data of the same vintage."""
        other = stored.study(study.events.includes)
        if not other or _basis(other) != _basis(study):
            return None
        shown = stored.forecasts(other.name).filter(pl.col("withheld").is_null(), model=HEADLINE)
        shown = shown.with_columns(months=other.protocol.window_months)
        parts = (shown, stored.scan(other.name, "horizons"))
        chances = pl.concat(part.select(*KEY, "months", *FIGURES) for part in parts)
        return cls(other, chances.unique([*KEY, "months"]).collect())

    @property
    def column(self) -> Column:
        """As an input, the floor is stored, explained and reproduced like any other."""
        other = current_name(self.study.name)
        key, name = f"floor:{other}", f"The floor set by the {other} forecast"
        return Column(key, "0", name, FLOOR, "probability", 1, FLOOR, key)

    def floors(self, rows: pl.DataFrame) -> dict[int, pl.DataFrame]:
        """By horizon, the `FIGURES` for each of the rows."""
        found = {}
        for (months,), part in self.chances.group_by("months"):
            joined = rows.select(KEY).join(part, on=KEY, how="left", maintain_order="left")
            found[months] = joined.select(FIGURES)
        return found


def range_above(forecasts: pl.DataFrame, floor: pl.DataFrame) -> pl.DataFrame:
    """A refit's forecasts, with neither end of the headline's range below the floor's."""
    raised = (pl.col("model") == HEADLINE) & pl.col("probability").is_not_null()
    under = floor[forecasts["row"]]
    return forecasts.with_columns(
        pl.when(raised).then(pl.max_horizontal(end, pl.lit(under[end]))).otherwise(end)
        for end in ("low", "high")
    )


def _basis(study: Study) -> tuple[int, bool, bool]:
    protocol = study.protocol
    return protocol.window_months, protocol.real_time, study.events.chronology == simulated.NAME


def with_related(workspace: Workspace, asked: Sequence[Study]) -> list[Study]:
    """With the stored studies that must stay in step, and each after the one that it includes.

    A variant reads what is stored and changes nothing else.
    """
    stored = Stored(workspace, {})
    held = (stored.study(owner.removeprefix(STUDY)) for owner in workspace.owners(STUDY))
    others = [each for each in held if each and _is_original(each) and not each.has_imported_model]
    studies = {study.name: study for study in asked}
    for study in (waiting := [each for each in asked if _is_original(each)]):
        for other in others:
            related = other.name == study.events.includes or other.events.includes == study.name
            if related and other.name not in studies and _basis(other) == _basis(study):
                studies[other.name] = other
                waiting.append(other)
    before = {name: {each.events.includes} & studies.keys() for name, each in studies.items()}
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        raise StudyError(f"events.includes goes in a circle: {', '.join(error.args[1])}.") from None

    def chain(name: str | None) -> list[str]:
        return [*chain(studies[name].events.includes), name] if name in studies else []

    return [studies[name] for name in dict.fromkeys(n for each in studies for n in chain(each))]


def _is_original(study: Study) -> bool:
    return current_name(study.name) == study.original


def any_crisis_changes(stored: Stored) -> dict[str, Tables]:
    """Of the four types of crisis together, if the results of one have changed."""
    workspace = stored.workspace
    sound = ANY_CRISIS in workspace.owners() and workspace.is_intact(ANY_CRISIS)
    if sound and not any(STUDY + name in stored.changes for name in DEFAULT_STUDIES):
        return {}
    studies = [study for name in DEFAULT_STUDIES if (study := stored.study(name))]
    if len(studies) < len(DEFAULT_STUDIES) or not all(each.horizon_months for each in studies):
        return {ANY_CRISIS: {}}
    risks = [
        Risk(
            study,
            horizons=stored.scan(study.name, "horizons").collect(),
            known=stored.scan(study.name, "training_rows").collect(),
            rivals=stored.forecasts(study.name)
            .filter(pl.col("model").is_in(list(study.rivals)))
            .select(*KEY, "model", "score")
            .collect(),
        )
        for study in studies
    ]
    return {ANY_CRISIS: any_crisis_tables(risks)}
