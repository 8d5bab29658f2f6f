"""The audit's findings, gathered over a study's training sets."""

import polars as pl

from foreshock.publish.report import Report
from foreshock.publish.terminal import console, frame_table
from foreshock.studies.vocabulary import FLAGGED, KEPT, REMOVED

MOST_PRINTED = 20


def findings(report: Report) -> pl.DataFrame:
    """A row for each predictor and check, gravest first, with the reason last given."""
    year = pl.col("origin").dt.year()
    return (
        report.table("audit")
        .group_by("action", "indicator", "check", maintain_order=True)
        .agg(pl.last("reason"), refits=pl.len(), first=year.min(), last=year.max())
        .sort(pl.col("action").cast(pl.Enum([KEPT, REMOVED, FLAGGED])), maintain_order=True)
    )


def print_findings(report: Report) -> None:
    out, found = console(), findings(report)
    if found.is_empty():
        out.print("The audit found nothing.")
    else:
        shown = found.head(MOST_PRINTED).select(
            Action="action",
            Predictor="indicator",
            Check="check",
            Refits=pl.format("{} ({}-{})", "refits", "first", "last"),
            Reason="reason",
        )
        more = f": {MOST_PRINTED} of {found.height:,} findings in the table `audit`"
        out.print(frame_table(shown, "Audit" + more * (found.height > MOST_PRINTED)))
    if choosing := [name for name, rival in report.study.rivals.items() if rival.best_column]:
        chosen = (
            report.table("rival_choices")
            .filter(pl.col("rival").is_in(choosing))
            .group_by("rival", "indicator", "sign", maintain_order=True)
            .len()
            .select(
                Rival="rival",
                Column="indicator",
                Risky=pl.col("sign").replace_strict({1: "when high", -1: "when low"}),
                Refits="len",
            )
        )
        out.print(frame_table(chosen, "The column that each training set chose"))
    if report.study.audit.shuffled_folds:
        shuffled = report.table("shuffled").drop("study")
        out.print(frame_table(shuffled, "Shuffled folds against walk-forward, on the same rows"))
