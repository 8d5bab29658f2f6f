"""A page for each study's model, and the list of them all."""

from collections.abc import Iterator

from foreshock.publish.site.blocks import Column, Custom, Page, Section, Table
from foreshock.publish.site.contents import Contents, Shown
from foreshock.publish.site.pages import model_card, model_drivers, model_record


def pages(contents: Contents) -> Iterator[Page]:
    if not contents.studies:
        return
    yield Page(
        "models.html",
        "Models",
        lead="A model earns trust only by doing better than one number read off a balance sheet.",
        top=[_studies(contents, contents.studies, "Each model against its strongest rival")],
        sections=[
            Section(
                study.label, [model_record.against_rivals(study, study.periods[::2], study.metric)]
            )
            for study in contents.boards[0].studies
        ],
        menu="Models",
        leads_menu=True,
    )
    for study in contents.studies:
        yield _page(contents, study)


def _page(contents: Contents, study: Shown) -> Page:
    kin = [each for each in contents.studies if each.study.original == study.study.original]
    windows = [_studies(contents, kin, "Other windows and variants")] if len(kin) > 1 else []
    return Page(
        study.model_path,
        f"{study.label}: the model's record",
        lead=f"Tested on forecasts that saw only what had been published by their date. Outcomes "
        f"are known to {study.about['outcomes_known_through']}.",
        top=[Custom("standing.html", {"standing": study.trust})],
        sections=[
            model_record.verdicts(study),
            model_record.curves(study),
            Section("By period and group", [model_record.by_sample(study), *windows]),
            model_record.race(study),
            model_record.alerts(study, contents.board_of(study)),
            model_drivers.section(study),
            model_card.section(study),
        ],
        menu="Models",
        standing=study.trust,
        real=not study.about["simulated"],
    )


def _studies(contents: Contents, studies: list[Shown], title: str) -> Table:
    rows = [
        {
            "label": study.label,
            "path": study.model_path,
            "window": study.window,
            "pooled": study.trust.pooled.verdict,
            "pooled_rival": study.trust.pooled.rival,
            "later": study.trust.later.verdict,
            "later_rival": f"{study.trust.later.rival}, {study.trust.later.sample}",
            "episodes": study.trust.pooled.episodes,
            "variants": study.trust.variants,
            "ranking": "Ranking",
            "board": contents.board_of(study).path,
        }
        for study in studies
    ]
    columns = [
        Column("label", "Study", link="path", under="window"),
        Column("pooled", "All years", "verdict", under="pooled_rival"),
        Column("later", "Later years", "verdict", under="later_rival"),
        Column("episodes", "Crises", "whole"),
        Column("variants", "Variants scored", "whole"),
        Column("ranking", "Forecasts", link="board"),
    ]
    return Table(title, rows, columns)
