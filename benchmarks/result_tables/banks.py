"""The study of US banks."""

from datetime import date

import polars as pl
from pages import table
from sklearn.metrics import average_precision_score

import foreshock

from .rows import score, verdict

WORST_MISSES = 9
EVE_OF_THE_RUNS = date(2023, 3, 1)
RUN_ON = (24735, 59017, 57053)


def _scored(report, model="headline"):
    return report.table("forecasts").filter(model=model, status="at risk").drop_nulls("outcome")


def sample(report):
    origins, row = _scored(report)["origin"], score(report)
    return (
        f"Forecasts from {origins.min():%B %Y} to {origins.max():%B %Y} are scored, and "
        f"{row['episodes']} failures followed them."
    )


def scores(report):
    columns = {
        "Average precision": ("all", "average_precision", ".2f"),
        "Caught in top 1%": ("all", "caught_in_top_1", ".0%"),
        "In top 5%": ("all", "caught_in_top_5", ".0%"),
        "AUC": ("all", "auc", ".3f"),
        "Average precision after 2011": ("after 2011", "average_precision", ".2f"),
        "AUC after 2011": ("after 2011", "auc", ".3f"),
    }
    marks = {"beats": "**{}**", "loses": "{} (ahead)"}
    rows = []
    for rival in report.study.rivals:
        found = [(verdict(report, rival, *where), form) for *where, form in columns.values()]
        rows = rows or [["The model", *(format(row["model_value"], form) for row, form in found)]]
        cells = (
            marks.get(row["verdict"], "{}").format(format(row["rival_value"], form))
            for row, form in found
        )
        rows.append([f"`{rival}`", *cells])
    return table(["Ranked by", *columns], rows)


def years(report):
    rivals, rows, leads = report.study.rivals, [], []
    for year in sorted(filter(str.isdigit, set(report.verdicts["sample"]))):
        found = [verdict(report, rival, year, "average_precision") for rival in rivals]
        if failures := found[0]["episodes"]:
            values = [found[0]["model_value"], *(row["rival_value"] for row in found)]
            rows.append([year, failures, *(f"{value:.2f}" for value in values)])
            leads.append([row["model_value"] > row["rival_value"] for row in found])
    ahead = (f"{sum(each)} of {len(each)}" for each in zip(*leads, strict=True))
    header = ["Year", "Failures that followed", "Model", *(f"`{rival}`" for rival in rivals)]
    return table(header, [*rows, ["Years the model leads", "", "", *ahead]])


def pooling(report):
    early = _scored(report, "equity-to-assets").filter(pl.col("origin").dt.year() <= 2021)
    return (
        "On forecasts to 2021 alone, `equity-to-assets` has an average precision of "
        f"{average_precision_score(early['outcome'], early['score']):.2f}. Ranked by its published "
        f"probability across all years, the model's AUC is {score(report)['probability_auc']:.3f}."
    )


def misses(workspace):
    failed = foreshock.bank_track_record(workspace=workspace)
    rows = [
        [f"{row['name'].title()}, {row['state']}", row["failed"].year, f"{row['percentile']:.0f}"]
        for row in failed.head(WORST_MISSES).iter_rows(named=True)
    ]
    return (
        f"On their last public report, {(failed['percentile'] >= 95).sum()} of {failed.height} "
        "failed banks were among the riskiest 5%. These were the worst misses.\n\n"
        + table(["Bank", "Failed", "Percentile (100 is riskiest)"], rows)
    )


def runs(workspace):
    banks = foreshock.run_vulnerability(RUN_ON, as_of=EVE_OF_THE_RUNS, workspace=workspace)
    rows = [[name.title(), rank] for name, rank in banks.select("name", "rank").rows()]
    return table(["Bank", "Place"], rows)
