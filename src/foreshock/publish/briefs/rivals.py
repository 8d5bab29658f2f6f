"""The parts that set each model beside its rivals."""

import polars as pl

from foreshock.publish.briefs.subject import Subject
from foreshock.publish.site.bars import with_intervals
from foreshock.publish.site.blocks import Row
from foreshock.publish.verdict import METRIC_NAMES, VERBS, WORST_FIRST
from foreshock.studies.vocabulary import ALL, TOO_FEW


def scoreboard(subject: Subject) -> Row:
    studies = [subject.quote(study) for study in subject.studies]

    def counted(verdicts: list[str]) -> str:
        verbs = VERBS | {TOO_FEW: "cannot be judged against"}
        return " and ".join(
            f"{verbs[word]} it in {verdicts.count(word)}"
            for word in WORST_FIRST
            if word in verdicts
        )

    return {
        "studies": studies,
        "pooled": counted([study.trust.pooled.verdict for study in studies]),
        "later": counted([study.trust.later.verdict for study in studies]),
    }


def against_rivals(subject: Subject) -> Row:
    sections = []
    for study in map(subject.quote, subject.studies):
        protocol = study.study.protocol
        samples = pl.Enum([ALL, protocol.later_sample])
        own = study.headline_verdicts.filter(pl.col("sample").is_in(samples.categories.to_list()))
        other = own.filter(metric="average_precision" if protocol.metric == "auc" else "auc")
        rows = (
            own.filter(metric=protocol.metric)
            .join(other.select("sample", "rival", other="verdict"), on=["sample", "rival"])
            .join(study.rivals, on="rival")
            .sort(
                pl.col("sample").cast(samples),
                pl.col("verdict").cast(pl.Enum(WORST_FIRST)),
                "rival",
            )
        )
        sections.append(
            {
                "study": study,
                "metric": METRIC_NAMES[protocol.metric],
                "other": METRIC_NAMES[other["metric"][0]],
                "rows": with_intervals(rows.to_dicts()),
                "models": {name: study.standing(name) for name in study.study.models},
            }
        )
    return {"sections": sections}
