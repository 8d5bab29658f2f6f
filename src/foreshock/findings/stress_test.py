"""One scenario for every type of crisis, and who is hit hardest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape

import numpy as np
import polars as pl

from foreshock.backtest.any_crisis import START, joined
from foreshock.findings.explanation import CAUTION, Explanation, what_if
from foreshock.indicators.catalogue import formulas_of
from foreshock.results.report import BaseReport
from foreshock.scenarios.levers import Levers
from foreshock.scenarios.scenarios import CRISIS, PROJECTIONS, TOGETHER, Scenario
from foreshock.scenarios.transmission import WORLD_SHOCKS
from foreshock.studies.vocabulary import NO_CHANNEL, RECOVERING
from foreshock.words import VISIBLE


class StressTest(Mapping[str, pl.DataFrame]):
    """The tables of a scenario, with the rows of every `study`, and `ranking` and `summary`.

    `ranking` is by the change in a unit's chance of any crisis, with the `shock` and the `channel`
    that do most of it. `any_by_shock` splits that change. `studies` holds each type's own answer.
    """

    def __init__(self, reports: Sequence[BaseReport], asked: Scenario) -> None:
        known = [formulas_of(report.study) for report in reports]
        self.studies: dict[str, Explanation] = {}
        notes: list[str] = []
        pulled: dict[str, Levers] = {}
        for report, own in zip(reports, known, strict=True):
            # A predictor that only another study defines is no mistake.
            others = [n for n in asked.shocks if n not in own and any(n in each for each in known)]
            shocks = {name: text for name, text in asked.shocks.items() if name not in others}
            own_part = replace(asked, shocks=shocks, title="")
            self.studies[report.name] = what_if(report, own_part, pulled)
            notes += [f"{name} moves nothing in the study {report.name}." for name in others]
            notes += self.studies[report.name].notes
        self.notes = tuple(dict.fromkeys(notes))
        self.standings = [_standing(each) for each in self.studies.values()]
        windows = dict.fromkeys(report.window for report in reports)
        self.heading = f"The chance of a crisis {' or '.join(windows)}"
        parts = [PROJECTIONS] * asked.projections
        parts += [f"{lever}={shock}" for lever, shock in asked.shocks.items()]
        self.what = " ".join(filter(None, (asked.title, f"Set: {', '.join(parts) or 'nothing'}.")))
        self.spills = any(lever not in WORLD_SHOCKS and ":" not in lever for lever in asked.shocks)
        """Whether a shock begins in the units asked about, so that its reach elsewhere is news."""
        first = self.studies[reports[0].name]
        self._tables = {
            table: pl.concat(each[table] for each in self.studies.values()) for table in first
        }
        counted = self._counted()
        self._tables["any_by_shock"] = self._any_by_shock(counted)
        self._tables |= {"ranking": self._ranking(counted), "summary": self._summary()}

    def __getitem__(self, table: str) -> pl.DataFrame:
        return self._tables[table]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"{self.heading}. {self.what} {self._standing}\nTables: {', '.join(self)}"

    def _repr_html_(self) -> str:
        told = (self.what, self._standing, *self.notes, CAUTION, f"Tables: {', '.join(self)}")
        rows = self["ranking"].drop("standing")._repr_html_()
        return f"<p><b>{escape(self.heading)}.</b></p>{rows}<p>{escape(' '.join(told))}</p>"

    @property
    def shocks_once(self) -> pl.DataFrame:
        """From a study that reads the indicator: others skip the desk's number, and knock-ons."""
        shocks = self["shocks"].group_by("unit", "indicator", maintain_order=True)
        return shocks.agg(pl.all().get(pl.col("read").cast(pl.Int8).arg_max()))

    @property
    def _standing(self) -> str:
        return " ".join(self.standings)

    def _counted(self) -> pl.DataFrame:
        """The forecasts that make up any crisis. A default is a fiscal crisis, and counts once."""
        counted = self["scenario"].drop_nulls("change")
        for name, each in self.studies.items():
            within = pl.col("study").eq_missing(each.report.study.events.includes)
            counted = counted.remove(within & (pl.col("study") == name).any().over("unit"))
        return counted.select("study", "unit", "before", "after")

    def _any_by_shock(self, counted: pl.DataFrame) -> pl.DataFrame:
        """What each shock does alone. The rest of the change comes of their meeting."""
        alone = counted.join(self["by_shock"], on=["study", "unit"], maintain_order="left_right")
        # A study that a shock does not reach still counts, with no change.
        every = alone.select("unit", "shock").unique(maintain_order=True)
        every = every.sort(pl.col("shock") == TOGETHER, maintain_order=True)
        rows = every.join(counted, on="unit", maintain_order="left_right").join(
            self["by_shock"], on=["study", "unit", "shock"], how="left", maintain_order="left"
        )
        whole, effect = pl.col("shock") == TOGETHER, pl.col("change")
        moved = pl.col("before") + pl.col("effect").fill_null(0)
        rows = rows.with_columns(after=pl.when(whole).then("after").otherwise(moved))
        rest = effect - effect.filter(~whole).sum().over("unit")
        parts = self._of_any(rows, "unit", "shock")
        return parts.select("unit", "shock", effect=pl.when(whole).then(rest).otherwise(effect))

    def _ranking(self, counted: pl.DataFrame) -> pl.DataFrame:
        change = pl.col("change")
        ranking = (
            self["scenario"]
            .group_by("unit", "name")
            .agg(
                pl.col("shocked").any(),
                crises=pl.col("study").filter(pl.col("alert_after") == CRISIS).str.join(", "),
                **{name: change.filter(pl.col("study") == name).first() for name in self.studies},
            )
        )
        ranking = ranking.join(self._of_any(counted, "unit"), on="unit", how="left")
        splits = {
            "shock": self["any_by_shock"].remove(shock=TOGETHER),
            "channel": self["by_channel"]
            .remove(channel=NO_CHANNEL)
            .join(counted, on=["study", "unit"], how="semi"),
        }
        for split, parts in splits.items():
            summed = parts.group_by("unit", split).agg(pl.sum("effect")).join(ranking, on="unit")
            push = pl.col("effect") * change.sign()
            leading = summed.filter(push > 0).sort(-push, split).unique("unit", keep="first")
            ranking = ranking.join(leading.select("unit", split), on="unit", how="left")
        order = "shocked", pl.col("crises") != "", "change", "unit"
        return ranking.sort(
            order, descending=[True, True, True, False], nulls_last=True
        ).with_columns(pl.col("crises").replace("", None), standing=pl.lit(self._standing))

    def _of_any(self, forecasts: pl.DataFrame, *keys: str) -> pl.DataFrame:
        """By `keys`, the `change` in the chance that one of these crises begins."""
        report = next(iter(self.studies.values())).report
        stored = report.scan_shared("any_crisis").filter(origin=report.origin).head(1).collect()
        dependence = stored["dependence"][0] if stored.height else START
        by_type = forecasts.group_by(keys, maintain_order=True).agg(
            pl.col(when).filter(pl.col("study") == name).first().alias(f"{when} {name}")
            for when in ("before", "after")
            for name in self.studies
        )
        before, after = np.hsplit(by_type.drop(keys).to_numpy(), 2)
        change = joined(after, dependence) - joined(before, dependence)
        return by_type.select(keys).with_columns(change=change)

    def _summary(self) -> pl.DataFrame:
        asked = self["scenario"].filter("shocked").drop_nulls("change")
        standings = dict(zip(self.studies, self.standings, strict=True))
        return asked.group_by("study", maintain_order=True).agg(
            pl.mean("before", "after"),
            rises=(pl.col("change") >= VISIBLE).sum(),
            falls=(pl.col("change") <= -VISIBLE).sum(),
            red_before=(pl.col("alert_before") == "red").sum(),
            red_after=(pl.col("alert_after") == "red").sum(),
            standing=pl.first("study").replace(standings),
        )


def _standing(answer: Explanation) -> str:
    """The verdicts that were earned on cases like those asked about."""
    report, asked = answer.report, answer["scenario"].filter("shocked")
    relapses = [report.standing_for(RECOVERING)] if RECOVERING in asked["status"] else []
    told = dict.fromkeys(each.in_brief for each in (answer.standing, *relapses))
    return " ".join((f"{report.name.capitalize()}:", *told, *answer.standing.caveats))
