"""Single rows of a study's tables."""


def one(report, name, **where):
    return report.table(name).filter(**where).row(0, named=True)


def score(report, sample="all", model="headline"):
    return one(report, "scores", model=model, sample=sample)


def verdict(report, rival, sample="all", metric="auc"):
    return one(report, "verdicts", model="headline", rival=rival, sample=sample, metric=metric)
