"""How soon: the chance within each horizon, of one type of crisis or of any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from foreshock.errors import MissingDataError
from foreshock.findings.finding import Finding, Row, if_possible, rows_by
from foreshock.results.report import SHOWN, UNTESTED, BaseReport
from foreshock.results.verdict import Verdict
from foreshock.studies.load import DEFAULT_STUDIES
from foreshock.studies.vocabulary import (
    ALL,
    HEADLINE,
    IN_CRISIS,
    LOSES,
    RECOVERING,
    TIES,
    UNKNOWN,
    WITHOUT_CHANCE,
    span,
)

ANY, CHANCE = "Any crisis", "no better than chance"
_RECORDS = pl.Schema(
    {"months": pl.Int32(), "relapse": pl.Boolean()}
    | dict.fromkeys(("within", "verdict", "rival", "record", "word", "standing"), pl.String())
)


@dataclass(frozen=True, eq=False, repr=False)
class Horizons(Finding):
    """A row for each unit and horizon, with the `verdict` earned there on units of its status.

    `standing` tells it in a sentence, `record` briefly, and `word` without the rival.
    """

    @classmethod
    def of(cls, report: BaseReport) -> Self:
        """The headline's."""
        report = report.view(model=HEADLINE)
        chances = _chances(report, report.scan("horizons") if report.holds("horizons") else None)
        rows = chances.join(report.now.select("unit", "remark", shown=SHOWN), on="unit")
        rows = rows.with_columns(
            pl.when("shown").then(pl.col("probability", "low", "high")).name.keep()
        )
        return cls(report, _described(report, rows, report.label, record_of(report)))

    @classmethod
    def of_any(cls, report: BaseReport) -> Self:
        """Of the four types together, of which the report's study is one."""
        report = report.view(model=HEADLINE)
        types = list(filter(None, map(report.beside, DEFAULT_STUDIES)))
        in_step = len(types) == len(DEFAULT_STUDIES)
        chances = _chances(report, report.scan_shared("any_crisis") if in_step else None)
        statuses = pl.concat(
            each.scan_forecasts()
            .filter(origin=report.origin)
            .select("unit", "status", "probability", crisis=pl.lit(each.about["crisis"]))
            for each in types
        ).collect()
        rows = chances.join(statuses.group_by("unit").agg(remark=_left_out()), on="unit")
        return cls(report, _described(report, rows, ANY, record_of_any(report)))

    @property
    def table(self) -> pl.DataFrame:
        """The rows, each with its own horizon's `verdict` and `standing`."""
        return self.rows.with_columns(study=pl.lit(self.report.name))


def beside_each_other(reports: Sequence[BaseReport]) -> list[Horizons]:
    """Of those studies that have horizons, and last of any crisis."""
    found = [if_possible(Horizons.of, each) for each in reports]
    types = [each for each in reports if each.name in DEFAULT_STUDIES]
    found += [if_possible(Horizons.of_any, each) for each in types[:1]]
    return list(filter(None, found))


def grids(findings: Sequence[Horizons]) -> dict[str, Row]:
    """For each unit: the `spans`, and for each of its `risks` a row or None under each span."""
    if not findings:
        return {}
    rows = pl.concat(each.rows for each in findings)
    spans = rows.sort("months")["within"].unique(maintain_order=True).to_list()
    found = {}
    for unit, own in rows_by(rows).items():
        risks: dict[str, Row] = {}
        for row in own:
            risks.setdefault(row["risk"], row | {"cells": dict.fromkeys(spans)})
            risks[row["risk"]]["cells"][row["within"]] = row
        if any(row["probability"] is not None for row in own):
            found[unit] = {"spans": spans, "risks": list(risks.values())}
    return found


def is_poor(row: Row) -> bool:
    """Whether at this horizon the model lost, or did no better than chance, overall or of late."""
    return LOSES in row["word"] or CHANCE in row["word"]


def record_of(report: BaseReport) -> list[Row]:
    """The headline's toughest verdicts by horizon. At the study's own they are the study's."""
    return _toughest(report, verdicts_of(report)) if report.holds("horizon_verdicts") else []


def record_of_any(report: BaseReport) -> list[Row]:
    return _toughest(report, verdicts_of_any(report))


def verdicts_of(report: BaseReport) -> pl.DataFrame:
    """The headline's against each rival, by `months`."""
    own = report.verdicts.filter(model=HEADLINE).drop("study")
    own = own.with_columns(months=report.study.protocol.window_months)
    others = report.scan("horizon_verdicts").collect()
    return report.with_rival_names(pl.concat([others, own], how="diagonal_relaxed"))


def verdicts_of_any(report: BaseReport) -> pl.DataFrame:
    """Its rivals are those of all four types."""
    names: dict[str, str] = {}
    for each in filter(None, map(report.beside, DEFAULT_STUDIES)):
        crisis = each.about["crisis"]
        for rival, called in each.rivals_called.items():
            names |= {rival: called, f"{crisis}-{rival}": f"{called} ({crisis})"}
    verdicts = report.scan_shared("any_crisis_verdicts").collect()
    return verdicts.with_columns(rival_name=pl.col("rival").replace(names))


def _toughest(report: BaseReport, verdicts: pl.DataFrame) -> list[Row]:
    """For each horizon: on all origins, on the later ones, and on relapses."""
    samples = {"pooled": ALL, "later": report.study.protocol.later_sample, "relapses": RECOVERING}
    judged = verdicts.filter(metric=report.metric).sort("months")
    return [
        {"months": months, "within": span(months)}
        | {key: Verdict.toughest(own.filter(sample=sample)) for key, sample in samples.items()}
        for (months,), own in judged.group_by("months", maintain_order=True)
    ]


def _chances(report: BaseReport, table: pl.LazyFrame | None) -> pl.DataFrame:
    rows = pl.DataFrame() if table is None else table.filter(origin=report.origin).collect()
    if rows.is_empty():
        raise MissingDataError(
            f"There are no such horizons for {report.name} at {report.origin}. `foreshock run` "
            "makes them, and the chance of any crisis needs all four types of one date."
        )
    return rows


def _left_out() -> pl.Expr:
    """Over a unit's current forecasts of each `crisis`: what the chance of any does not cover."""
    status, crisis = pl.col("status"), pl.col("crisis")
    thin = crisis.filter(pl.col("probability").is_null() & ~status.is_in(WITHOUT_CHANCE))
    under_way = crisis.filter(status == IN_CRISIS)
    return (
        pl.when(thin.len() > 0)
        .then(pl.format("no figure: there is none for {} crises", thin.str.join(" or ")))
        .when(status.is_in(WITHOUT_CHANCE).all())
        .then(pl.lit("no figure: every type that it can have is under way"))
        .when(under_way.len() > 0)
        .then(pl.format("of another type than {}", under_way.str.join(" or ")))
        .when((status == UNKNOWN).any())
        .then(pl.lit(UNTESTED))
    )


def _described(
    report: BaseReport, rows: pl.DataFrame, risk: str, by_horizon: list[Row]
) -> pl.DataFrame:
    records = []
    cases = "in or after a crisis" if risk == ANY else "on relapses"
    for each in by_horizon:
        pooled, later, relapses = each["pooled"], each["later"], each["relapses"]
        start = f"In tests of {each['within']} ahead"
        calm = pooled.in_plain_words, _in_a_word(pooled)
        # A bad record of late must not hide behind a good one over all years.
        if _in_a_word(later) in (LOSES, CHANCE):
            calm = (
                f"{calm[0]}; {later.sample} it {later.in_plain_words}",
                f"{calm[1]}; {later.sample}, {_in_a_word(later)}",
            )
        after = f"{cases}, {relapses.in_plain_words}", _in_a_word(relapses)
        for verdict, briefly, told in (
            (pooled, calm, f"{start} the model {calm[0]}."),
            (relapses, after, f"{start}, {cases}, the model {relapses.in_plain_words}."),
        ):
            standing = " ".join((told, *report.caveats))
            head = each["months"], verdict is relapses, each["within"]
            records.append((*head, verdict.verdict, verdict.rival, *briefly, standing))
    return (
        rows.with_columns(risk=pl.lit(risk), relapse=pl.col("status") == RECOVERING)
        .join(pl.DataFrame(records, _RECORDS, orient="row"), on=["months", "relapse"])
        .join(report.now.select("unit", "name"), on="unit")
        .select(
            *("risk", "unit", "name", "origin", "months", "within", "status"),
            *("probability", "low", "high", "remark"),
            *("verdict", "rival", "record", "word", "standing"),
        )
        .sort("unit", "months")
    )


def _in_a_word(verdict: Verdict) -> str:
    return CHANCE if verdict.verdict == TIES and verdict.is_chance else verdict.verdict
