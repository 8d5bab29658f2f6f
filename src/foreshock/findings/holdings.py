"""All that a workspace has to show."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

import polars as pl

from foreshock.errors import InputError, MissingDataError, did_you_mean
from foreshock.findings.track import TrackRecord
from foreshock.results.desk import Desk
from foreshock.results.report import BaseReport, Day, as_day, study_names
from foreshock.results.rounds.store import Round, round_names, rounds
from foreshock.storage.held import held_sources
from foreshock.storage.owners import current_of
from foreshock.storage.schemas import REPLICATIONS
from foreshock.storage.workspace import Workspace
from foreshock.tables import INDICATORS, NOT_RUN


class Holdings:
    def __init__(self, workspace: Workspace, *, lenient: bool = False) -> None:
        """If `lenient`, a mistake in the desk's file leaves the desk empty."""
        self._workspace, self._lenient = workspace, lenient
        self.studies = [BaseReport(workspace, name) for name in study_names(workspace)]
        self.replications = workspace.read("replications", empty=REPLICATIONS)
        if not self.studies and self.replications.is_empty():
            raise MissingDataError(
                f"The workspace {workspace.root} has no results to show. "
                "`foreshock run` or `foreshock demo` makes them."
            )
        current = current_of([each.name for each in self.studies])
        self.current = [each for each in self.studies if each.name in current]
        """What is published unless studies are named."""

    def study(self, name: str) -> BaseReport:
        if name not in (held := {each.name: each for each in self.studies}):
            raise InputError(
                f"The workspace has no results for `{name}`.{did_you_mean(name, held)}"
            )
        return held[name]

    @cached_property
    def desk(self) -> Desk:
        return Desk(self._workspace, lenient=self._lenient)

    @cached_property
    def track(self) -> TrackRecord:
        return TrackRecord.of(self._workspace)

    @property
    def track_record(self) -> pl.DataFrame:
        return self.track.rounds

    @cached_property
    def not_run(self) -> dict[str, str]:
        """Why, for each study that is missing or out of date."""
        return dict(self._workspace.read("not_run", empty=NOT_RUN).rows())

    def round(self, name: str | None, reports: Sequence[BaseReport]) -> Round | None:
        """The round named, or else the last that was issued for an earlier origin of a report."""
        if not name:
            before = (
                (pl.col("study") == each.name) & (pl.col("origin") < each.origin)
                for each in reports
            )
            earlier = rounds(self._workspace).filter(pl.any_horizontal(False, *before))
            name = next(iter(earlier.sort("origin", "issued")["round"].tail(1)), None)
        return Round(self._workspace, name) if name else None

    def round_or_day(self, since: Day) -> Round | date | None:
        """A round's name comes before a date that is spelt the same."""
        if since in (names := round_names(self._workspace)):
            return Round(self._workspace, str(since))
        try:
            return as_day(since)
        except InputError:
            raise InputError(
                f"`{since}` is neither a round nor a date such as 2025-12-31."
                f"{did_you_mean(str(since), names)} The rounds are: {', '.join(names) or 'none'}."
            ) from None

    def sources(self) -> pl.DataFrame:
        """A user's own files and the simulated world have series, but no row among the sources."""
        grouped = self._workspace.read("indicators", empty=INDICATORS).group_by("source")
        terms = pl.col("licence").unique().sort().str.join("; ")
        return (
            held_sources(self._workspace)
            .join(grouped.agg(series=pl.len(), terms=terms), on="source", how="full", coalesce=True)
            .with_columns(
                title=pl.coalesce("title", "source"), licence=pl.coalesce("licence", "terms")
            )
            .sort("title")
        )


def onsets_by_source(report: BaseReport) -> pl.DataFrame:
    year = pl.col("start_year")
    counted = report.events.group_by("source", "basis").agg(
        onsets=pl.len(), first=year.min(), last=year.max()
    )
    return counted.sort("first", "source", "basis")
