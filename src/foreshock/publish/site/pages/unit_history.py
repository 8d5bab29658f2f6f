"""A unit's past in one study: its forecasts and its crises."""

import polars as pl

from foreshock.publish.site.blocks import Chart, Column, Row, Table, columns_of, rows_by
from foreshock.publish.site.contents import Shown
from foreshock.publish.site.words import FORMS, count, per_cent


class Histories:
    def __init__(self, study: Shown, paged: pl.Expr) -> None:
        self.study, rival = study, study.trust.pooled.rival
        cuts = study.table("refits").select("origin", "yellow_from", "red_from").unique("origin")
        theirs = study.rival_chances.filter(rival=rival).select(
            "unit", "origin", theirs="probability"
        )
        past = (
            study.past.filter(paged)
            .join(theirs, on=["unit", "origin"], how="left")
            .sort("origin")
            .join_asof(cuts.sort("origin"), on="origin")
        )
        labels = {
            "origin": "Date",
            "probability": "Chance of a crisis",
            "low": "Range from",
            "high": "Range to",
            "theirs": f"Rival: {rival}",
            "yellow_from": "Yellow from",
            "red_from": "Red from",
        }
        parts = past.select("unit", *labels).rename(labels).partition_by("unit", as_dict=True)
        self._past = {unit: part.drop("unit") for (unit,), part in parts.items()}
        self._events = rows_by(study.events.filter(paged).sort("start_year", descending=True))

    def chart(self, unit: str) -> Chart | None:
        past = self._past[unit]
        figures = [(chance, date) for date, chance, *_ in past.iter_rows() if chance is not None]
        if not figures:
            return None
        peak, when = max(figures)
        spans = [self._span(event) for event in self._events.get(unit, ())]
        return Chart(
            "The chance over time",
            f"{count(len(figures), 'forecast')} since {figures[0][1].year}, each from data "
            f"published by its date. The highest was {per_cent(peak)}, in {FORMS['month'](when)}. "
            "Grey marks a crisis; a gap in the line is a date with no figure.",
            "forecast",
            columns_of(past),
            per_cent="y",
            extras={"spans": spans},
        )

    def crises(self, unit: str) -> Table:
        return Table(
            "Past crises",
            self._events.get(unit, ()),
            [
                Column("start_year", "Began"),
                Column("end_year", "Ended"),
                Column("source", "Source", under="trigger"),
                Column("basis", "Basis"),
            ],
            half=True,
        )

    def _span(self, event: Row) -> tuple[float, float]:
        """In years with fractions. Where no end is listed, the study's exit rule gives it."""
        rule = self.study.study.events
        start = event["start_year"] + ((event["start_month"] or 1) - 1) / 12
        if event["end_year"]:
            return start, event["end_year"] + (event["end_month"] or 12) / 12
        if rule.crisis_months:
            return start, start + rule.crisis_months / 12
        return start, event["start_year"] + rule.crisis_years
