"""Run the studies, and write docs/results.md and the tables of the README and docs/banks.md.

python benchmarks/results.py --workspace DIR
"""

import argparse
import re
from pathlib import Path

import polars as pl

import foreshock
from foreshock.studies.load import DEFAULT_STUDIES

ROOT = Path(__file__).parents[1]
PERIODS = ("all", "to 2011", "after 2011")
AUC_AIMS = {"banking": 0.75, "currency": 0.80, "debt": 0.80, "fiscal": 0.77}
LEAD_AIMS = {
    "banking": {"bis-gap": 0.08, "credit-growth": 0.0},
    "currency": {"inflation": 0.05},
    "debt": {"debt-to-gdp": 0.12, "interest-to-revenue": 0.05},
    "fiscal": {"debt-to-gdp": 0.07, "income": 0.07, "own-history": 0.07},
}
SIGNAL_GAIN_AIM = 0.25


def studies():
    variant = foreshock.variant
    return [
        *DEFAULT_STUDIES,
        *(variant(name, race=True) for name in DEFAULT_STUDIES),
        *(variant("debt", horizon=years) for years in (1, 5)),
        variant("debt", real_time=True),
        variant("debt", chronology="debt-wide"),
        variant("currency", chronology="market-pressure"),
        *("wide-debt", "banking-long", "debt-long"),
    ]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def one(report, name, **where):
    return report.table(name).filter(**where).row(0, named=True)


def score(report, sample="all", model="headline"):
    return one(report, "scores", model=model, sample=sample)


def verdict(report, rival, sample="all", metric="auc"):
    return one(report, "verdicts", model="headline", rival=rival, sample=sample, metric=metric)


def judged(row):
    if row["diff_low"] is None:
        return f"{row['verdict']} ({row['episodes']})"
    return (
        f"**{row['verdict']}** {row['model_value']:.2f} / {row['rival_value']:.2f} "
        f"({row['diff_low']:+.2f}, {row['diff_high']:+.2f})"
    )


def scoreboard(reports):
    rows = [
        [
            report.name,
            rival,
            verdict(report, rival)["episodes"],
            *(judged(verdict(report, rival, sample)) for sample in PERIODS),
            judged(verdict(report, rival, metric="average_precision")),
        ]
        for report in reports
        for rival in report.study.rivals
    ]
    periods = ["AUC", "AUC to 2011", "AUC after 2011"]
    return table(["Study", "Rival", "Episodes", *periods, "Average precision"], rows)


def aims(reports):
    rows = []
    for report in reports:
        ours, signal = score(report), score(report, model="signal")
        checks = [("AUC", AUC_AIMS[report.name], ours["auc"])]
        for rival, lead in LEAD_AIMS[report.name].items():
            row = verdict(report, rival)
            checks.append((f"AUC less {rival}'s", lead, row["model_value"] - row["rival_value"]))
        gain = ours["average_precision"] / signal["average_precision"] - 1
        checks += [
            ("Brier skill", 0.0, ours["brier_skill"]),
            ("Average precision over the signal approach's, less one", SIGNAL_GAIN_AIM, gain),
        ]
        rows += [
            [report.name, what, f"{aim:.2f}", f"{got:.3f}", "met" if got >= aim else "**missed**"]
            for what, aim, got in checks
        ]
    return table(["Study", "Measure", "Aim", "Result", ""], rows)


def ranged(row, name, form):
    if row[f"{name}_low"] is None:
        return format(row[name], form)
    return f"{row[name]:{form}} ({row[f'{name}_low']:{form}}, {row[f'{name}_high']:{form}})"


def calibration(reports):
    rows = [
        [
            report.name,
            sample,
            row["episodes"],
            f"{row['auc']:.2f}",
            f"{row['probability_auc']:.2f}",
            f"{row['mean_probability']:.1%}",
            ranged(row, "realised_rate", ".1%"),
            ranged(row, "brier_skill", "+.2f"),
            f"{row['log_loss_skill']:+.2f}",
        ]
        for report in reports
        for sample in ("all", "after 2011", "June origins", "recovering")
        if (row := score(report, sample))["episodes"]
    ]
    header = ["Study", "Sample", "Episodes", "AUC of score", "AUC of probability"]
    return table([*header, "Mean probability", "Realised", "Brier skill", "Log-loss skill"], rows)


def alerts(reports):
    rows = []
    for report in reports:
        red = one(report, "alert_scores", alert="red", sample="all")
        flagged = report.table("episodes")["flagged"]
        counts = [red[name] for name in ("hits", "misses", "false_alarms")]
        shares = [f"{red[name] or 0:.2f}" for name in ("precision", "recall", "f1", "usefulness")]
        rows.append([report.name, *counts, *shares, f"{flagged.sum()} of {len(flagged)}"])
    header = ["Study", "Hits", "Misses", "False alarms", "Precision", "Recall", "F1", "Usefulness"]
    return table([*header, "Episodes flagged"], rows)


def race(reports):
    def cell(report, model):
        pooled, later = score(report, model=model), score(report, "after 2011", model)
        return f"{pooled['auc']:.2f} / {later['auc']:.2f} / {pooled['average_precision']:.2f}"

    models = ["headline", *reports[0].study.models]
    rows = [[model, *(cell(report, model) for report in reports)] for model in models]
    return table(["Model", *(report.study.variant_of for report in reports)], rows)


def others(reports):
    rows = []
    for report in reports:
        standing = report.standing()
        cells = [
            f"{each.rival}: {judged(vars(each))}" for each in (standing.pooled, standing.later)
        ]
        rows.append([f"`{report.name}`", score(report)["episodes"], *cells])
    return table(["Study", "Episodes", "AUC against the strongest rival", "After 2011"], rows)


def real_time(revised, published):
    def forecasts(report):
        rows = report.table("forecasts").filter(model="headline", status="at risk")
        return rows.filter(pl.col("origin").dt.year() >= 2007).drop_nulls("outcome")

    both = forecasts(revised).join(forecasts(published), on=["unit", "origin"])
    moved = (both["probability"] - both["probability_right"]).abs()
    return (
        f"With WEO editions as published, the debt headline's AUC after 2011 is "
        f"{score(published, 'after 2011')['auc']:.3f}; with revised data it is "
        f"{score(revised, 'after 2011')['auc']:.3f}. On origins from 2007, when the editions "
        f"begin, probabilities differ by {100 * moved.mean():.2f} points on average and "
        f"{100 * moved.max():.1f} at most, and {(both['alert'] != both['alert_right']).mean():.1%} "
        "of alerts differ. Other sources are revised in both runs."
    )


def headline_table(reports):
    def cell(each):
        return f"{each.short}: {each.model_value:.2f} against {each.rival_value:.2f}"

    standings = {name: reports[name].standing() for name in DEFAULT_STUDIES}
    rows = [[name, cell(each.pooled), cell(each.later)] for name, each in standings.items()]
    return table(["Crisis", "All origins", "After 2011"], rows)


def bank_scores(report):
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


def bank_years(report):
    failures, rivals, rows = report.table("study_events")["start_year"], report.study.rivals, []
    for year in sorted(filter(str.isdigit, set(report.verdicts["sample"]))):
        found = [verdict(report, rival, year, "average_precision") for rival in rivals]
        values = [found[0]["model_value"], *(row["rival_value"] for row in found)]
        cells = ("" if value is None else f"{value:.2f}" for value in values)
        rows.append([year, (failures == int(year)).sum(), found[0]["episodes"], *cells])
    header = ["Year", "Failures in the year", "In its windows", "Model"]
    return table([*header, *(f"`{rival}`" for rival in rivals)], rows)


def replace_table(path, new):
    """The table to replace is the one whose first heading is the same."""
    start = re.escape(new[: new.index(" |", 1) + 2])
    text, count = re.subn(rf"(?m)^{start}.*(\n\|.*)+", new, path.read_text(encoding="utf-8"))
    if count != 1:
        raise SystemExit(f"{path} has {count} tables to replace.")
    path.write_text(text, encoding="utf-8")


def page(results):
    reports = results.reports
    main = [reports[name] for name in DEFAULT_STUDIES]
    races = [reports[f"{name}.race"] for name in DEFAULT_STUDIES]
    rest = [each for each in reports.values() if each not in main + races]
    known = ", ".join(f"{each.name} {each.about['outcomes_known_through']}" for each in main)
    vintages = results.sources.sort("source").select(pl.format("`{}` {}", "source", "vintage"))
    return f"""# Results

`python benchmarks/results.py` runs the studies and writes this page; `foreshock run` alone gives
the four default ones. Origins are year ends from 2000, with publication lags. Outcomes are known
to: {known}.
The data are saved copies of the publishers' files, served through `FORESHOCK_MIRROR`, so a run on
newer editions will differ.

The defaults were designed with knowledge of this history. Origins to 2011 chose the design and
flatter it; those after 2011 are the better test. [Methods](methods.md) explains each measure.
[Bank failures](banks.md) and [replications](replications.md) have their own pages.

## The headline against its rivals

Each cell is the verdict, headline / rival on the rows that both cover, and the 95% interval of the
difference.

{scoreboard(main)}

## Aims

Point estimates on all origins. An aim can be met where the verdict above is a tie.

{aims(main)}

## Probabilities

Brackets are 95% intervals. The site also gives scores by decade, region and income group.

{calibration(main)}

## Red alerts

At each study's default cost of a miss. Counts are of economy-years.

{alerts(main)}

## The race

`foreshock run --race`. Each cell is AUC / AUC after 2011 / average precision, on all scored rows.
The `race` table holds the headline's verdict against each.

{race(races)}

## Other horizons, dates and histories

The two long studies start at 1950 origins.

{others(rest)}

{real_time(reports["debt"], reports["debt.real-time"])}

## Vintages

{"; ".join(vintages.to_series())}.
"""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace")
    workspace = parser.parse_args().workspace
    results = foreshock.run(studies(), workspace=workspace)
    (ROOT / "docs" / "results.md").write_text(page(results), encoding="utf-8")
    replace_table(ROOT / "README.md", headline_table(results.reports))
    banks = foreshock.run("bank-failure", workspace=workspace).reports["bank-failure"]
    for each in (bank_scores(banks), bank_years(banks)):
        replace_table(ROOT / "docs" / "banks.md", each)
