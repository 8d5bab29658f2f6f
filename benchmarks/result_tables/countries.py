"""The country studies."""

import polars as pl
from pages import table

from .rows import one, score, verdict

PERIODS = ("all", "to 2011", "after 2011")
AUC_AIMS = {"banking": 0.75, "currency": 0.80, "debt": 0.80, "fiscal": 0.77}
LEAD_AIMS = {
    "banking": {"bis-gap": 0.08, "credit-growth": 0.0},
    "currency": {"inflation": 0.05},
    "debt": {"debt-to-gdp": 0.12, "interest-to-revenue": 0.05},
    "fiscal": {"debt-to-gdp": 0.07, "income": 0.07, "own-history": 0.07},
}
SIGNAL_GAIN_AIM = 0.25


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
            checks.append(
                (f"Lead in AUC over {rival}", lead, row["model_value"] - row["rival_value"])
            )
        gain = ours["average_precision"] / signal["average_precision"] - 1
        checks += [
            ("Brier skill", 0.0, ours["brier_skill"]),
            ("Gain in average precision on `signal`", SIGNAL_GAIN_AIM, gain),
        ]
        rows += [
            [report.name, what, f"{aim:.2f}", f"{got:.3f}", "met" if got >= aim else "**missed**"]
            for what, aim, got in checks
        ]
    return table(["Study", "Measure", "Aim", "Result", "Outcome"], rows)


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


def headline(reports):
    def cell(each):
        return f"{each.short}: {each.model_value:.2f} against {each.rival_value:.2f}"

    standings = {report.name: report.standing() for report in reports}
    rows = [[name, cell(each.pooled), cell(each.later)] for name, each in standings.items()]
    return table(["Crisis", "All forecasts", "Those made after 2011"], rows)


def width(report):
    return f"Here `{report.name}` chooses among {report.table('predictors').height:,} predictors."


def words(report, rivals):
    found = {rival: verdict(report, rival) for rival in rivals}
    rows = [[rival, row["episodes"], f"{row['rival_value']:.2f}"] for rival, row in found.items()]
    return table(["Ranked by", "Episodes", "AUC"], rows)


def vintages(reports, sources):
    known = ", ".join(f"{each.name} {each.about['outcomes_known_through']}" for each in reports)
    editions = sources.sort("source").select(pl.format("`{}` {}", "source", "vintage"))
    return (
        f"Outcomes are known to the end of these years: {known}.\n\n"
        f"The sources' editions are: {'; '.join(editions.to_series())}."
    )
