"""Fitted members in the cache, each under a digest of its specification and training data."""

import json

from foreshock.backtest.members import Candidate, Fit
from foreshock.backtest.scheduler import fitting_version
from foreshock.estate.cache import Cache
from foreshock.fingerprint import digest
from foreshock.models.arrays import Array
from foreshock.models.frozen import thaw
from foreshock.models.headline import Member
from foreshock.models.training import TrainingSet
from foreshock.studies.model_spec import KINDS


def member_keys(candidates: list[Candidate], training: TrainingSet, seed: int) -> dict[str, str]:
    """By name. A classifier named by import path has none, since its code may have changed."""
    dates = training.origin, training.settled
    rows = digest(fitting_version(), seed, training.y, training.unit, *dates)
    columns = [
        digest(training.names[j], training.families[j], training.X[:, j])
        for j in range(len(training.names))
    ]
    return {
        each.name: digest(
            rows,
            (each.spec, each.columns, each.signs, each.best_column),
            [columns[j] for j in each.columns],
            training.post_crisis[:, each.columns] if each.spec.kind == "multinomial" else None,
        )
        for each in candidates
        if each.spec.kind in KINDS
    }


def keep(cache: Cache, key: str | None, fit: Fit, name: str) -> None:
    if key:
        member = fit.members[name]
        header = json.dumps([member.columns, member.floor, member.centre, fit.signs[name]])
        cache.put(key, header.encode() + b"\n" + member.model.to_bytes(compressed=False))


def recall(cache: Cache, key: str, name: str, test: Array) -> Fit | None:
    if (stored := cache.get(key)) is None:
        return None
    header, _, arrays = stored.partition(b"\n")
    *scale, sign = json.loads(header)
    member = Member(thaw(arrays), *scale)
    return Fit({name: member}, {name: member.predict(test)}, {name: sign})
