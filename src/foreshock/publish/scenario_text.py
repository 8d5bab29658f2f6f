"""What `scenario` and `contagion` print."""

from collections.abc import Iterator

import polars as pl

from foreshock import words
from foreshock.findings.explanation import CAUTION, Explanation
from foreshock.findings.legend import marks
from foreshock.findings.stress_test import StressTest
from foreshock.publish.explanation_text import print_heading, show_moves, with_alert
from foreshock.publish.terminal import model_beside, per_cent, points, print_rule, say, show

NAMED, SPLIT = 6, 8
IN_SHORT = {
    "wrong sign": "A predictor moves a figure against theory; `--table flags` names it.",
    "outside training": "A predictor is beyond anything that the model saw in training.",
}


def print_scenario(answer: Explanation | StressTest) -> None:
    if isinstance(answer, StressTest):
        _print_stress_test(answer)
    else:
        _print_study(answer)
    _print_cautions(answer)


def print_contagion(answer: Explanation, unit: str) -> None:
    report = answer.report
    name = report.units.names[report.find(unit)]
    print_heading(answer)
    show(
        answer["exposed"].filter("linked"),
        f"If a crisis began in {name}",
        Name="name",
        Before=pl.concat_str(with_alert("before"), "mark"),
        After=with_alert("after"),
        **{"Model today": model_beside()},
        Points=points("change"),
        **{_link(link): per_cent(link) for link in answer["links"]["link"]},
        Remark="remark",
    )
    show(
        answer["links"].filter(pl.col("cases") > 0),
        "What followed in the past, where such a link led to economies with a new crisis",
        Link=pl.col("link").map_elements(_link, pl.String),
        Meaning="meaning",
        **{"Exposed above": per_cent("exposed_from")},
        Cases="cases",
        **{"Crisis followed": per_cent("rate_exposed"), "For others": per_cent("rate_others")},
        Evidence="evidence",
    )
    for note in (*marks(answer["exposed"].filter("linked")), *answer.notes, CAUTION):
        say(note)


def _link(link: str) -> str:
    return link.replace("_", " ").capitalize()


def _print_stress_test(answer: StressTest) -> None:
    print_rule(answer.heading)
    say(f"{answer.what}\n")
    ranking, forecasts = answer["ranking"], answer["scenario"]
    asked, helped = ranking.filter("shocked"), pl.col("change") <= -words.VISIBLE
    hit = (pl.col("change") >= words.VISIBLE) | pl.col("crises").is_not_null()
    if asked.height == 1:
        own = pl.col("unit") == asked["unit"][0]
        show(forecasts.filter(own), asked["name"][0], Crisis="study", **_figures())
        _show_shocks(answer.shocks_once)
        for split in ("shock", "channel"):
            _show_split(answer[f"by_{split}"].filter(own), split, "study")
    else:
        _show_ranking(answer, asked.filter(hit), "Hit hardest", 15)
        _show_ranking(answer, asked.filter(helped & ~hit).reverse(), "Helped most", 3)
        hardest = asked.head(SPLIT).select("unit", "name")
        by_shock = hardest.join(answer["any_by_shock"], on="unit", maintain_order="left_right")
        _show_split(by_shock, "shock", "name", "Any crisis, by shock")
        if asked.filter(hit | helped).is_empty():
            say(f"No economy moves by {100 * words.VISIBLE:g} points or more.\n")
        show(
            answer["summary"],
            f"All {asked.height:,}",
            Crisis="study",
            Up="rises",
            Down="falls",
            **{"Mean before": per_cent("before"), "Mean after": per_cent("after")},
            **{"Red before": "red_before", "Red after": "red_after"},
        )
    if answer.spills:
        others = ranking.filter(~pl.col("shocked"), hit)
        _show_ranking(answer, others, "Hit hardest elsewhere", NAMED)
    for name, each in answer.studies.items():
        _show_counterfactuals(each, f"{name.capitalize()}: the")
    say("\n".join(answer.standings))


def _show_ranking(answer: StressTest, ranking: pl.DataFrame, title: str, most: int) -> None:
    told = pl.format("{}{} ({})", with_alert("after"), "mark", points("change"))
    cells = answer["scenario"].select("unit", "study", told=told.fill_null(pl.col("alert_after")))
    wide = cells.pivot("study", index="unit", values="told")
    show(
        ranking.select("unit", "name", "change", "shock", "channel").join(
            wide, on="unit", maintain_order="left"
        ),
        f"{title}: the chance after the scenario, and its change in points",
        most,
        Name="name",
        **{name.capitalize(): name for name in answer.studies if name in wide},
        **{"Any crisis": points("change")},
        **{"Mainly from": "shock", "Through": "channel"},
    )


def _show_split(parts: pl.DataFrame, split: str, of: str, title: str = "By shock") -> None:
    """A column for each shock, or else a row for each channel."""
    if split == "channel":
        shown = parts.filter(pl.col("effect").abs() >= words.VISIBLE / 10)
        show(shown, "By channel", 24, Crisis=of, Channel="channel", Points=points("effect"))
    elif parts["shock"].n_unique() > 1:
        wide = parts.pivot("shock", index=of, values="effect")
        columns = {name: points(name) for name in wide.columns[1:]}
        show(wide, f"{title}, in points", **{" ": of}, **columns)


def _figures() -> dict[str, str | pl.Expr]:
    return {
        "Before": pl.concat_str(with_alert("before"), "mark"),
        "After": with_alert("after").fill_null(pl.col("alert_after")),
        "Points": points("change"),
        "Model today": model_beside(),
        "Remark": "remark",
    }


def _show_shocks(shocks: pl.DataFrame) -> None:
    if shocks["unit"].n_unique() == 1:
        columns = {"Indicator": "indicator", "Rule": "rule", "Before": "before", "After": "after"}
        show(shocks, "Shocks", shocks.height, **columns)
    else:
        rules = shocks.unique("indicator", maintain_order=True)
        show(rules, "Shocks", rules.height, Indicator="indicator", Rule="rule")


def _show_counterfactuals(answer: Explanation, opening: str = "The") -> None:
    if "counterfactuals" in answer and (least := answer["counterfactuals"]).height:
        target, needed = least["target"][0], words.per_cent(least["needed"][0])
        cut = "" if needed in target else f", below {needed}"
        show(
            least,
            f"{opening} smallest plausible moves. Aim: {target}{cut}",
            Levers="levers",
            Move=pl.col("move").fill_null("none"),
            Reaches=per_cent("probability"),
            Remark="remark",
        )


def _print_study(answer: Explanation) -> None:
    print_heading(answer)
    forecasts, figures = answer["scenario"], {"Name": "name"} | _figures()
    asked = forecasts.filter("shocked")
    show(asked, "Scenario", **figures)
    _show_shocks(answer["shocks"])
    largest = asked.head(SPLIT).select("unit", "name")
    by_shock = largest.join(answer["by_shock"], on="unit", maintain_order="left_right")
    _show_split(by_shock, "shock", "name")
    if asked.height == 1 and answer.report.study.channel_model:
        _show_split(answer["by_channel"], "channel", "study")
    show_moves(answer["moves"], "Drivers of the move")
    if answer["shocks"].height and (fixed := answer["held_fixed"]["name"].to_list()):
        say(f"Held fixed: {words.some(fixed, 5 * NAMED, '; ')}.\n")
    show(forecasts.filter(~pl.col("shocked")), "Others that move with it", NAMED, **figures)
    _show_counterfactuals(answer)


def _print_cautions(answer: Explanation | StressTest) -> None:
    for note in (*flags_told(answer), *marks(answer["scenario"]), *answer.notes, CAUTION):
        say(note)


def flags_told(answer: Explanation | StressTest) -> Iterator[str]:
    """Each with the studies and the units that it is about."""
    several = len(answer.studies) if isinstance(answer, StressTest) else 0
    flags = answer["flags"]
    if isinstance(answer, StressTest) and not answer.spills:
        elsewhere = answer["ranking"].filter(~pl.col("shocked"))["unit"].implode()
        flags = flags.filter(~pl.col("unit").is_in(elsewhere).fill_null(False))
    if several and answer["ranking"]["shocked"].sum() > 1:
        # With many economies and four models, there would be a line for every predictor.
        flags = flags.with_columns(
            message=pl.col("flag").replace_strict(IN_SHORT, default=pl.col("message"))
        )
    grouped = flags.group_by("flag", "message", maintain_order=True).agg(
        pl.col("unit", "study").drop_nulls().unique(maintain_order=True)
    )
    for flag, message, units, studies in grouped.iter_rows():
        where = [
            ", ".join(studies) if len(studies) < several else "",
            words.some(units, NAMED) if units else "",
        ]
        which = f" ({'; '.join(filter(None, where))})" if any(where) else ""
        yield f"Flag, {flag}{which}: {message}"
