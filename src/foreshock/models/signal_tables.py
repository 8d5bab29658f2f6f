"""What users of the signal approach read: its thresholds, and its composite and sector indexes."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from foreshock.errors import InputError
from foreshock.models.cores import Signals
from foreshock.models.frozen import Frozen


def signal_thresholds(model: Frozen) -> pl.DataFrame:
    """One row for each indicator, best first. Thresholds are in raw units unless `scale` is set."""
    core = _signals(model)
    table = {
        "indicator": model.used,
        "family": _families(model),
        "side": np.where(core.side > 0, "above", "below"),
        "threshold": core.threshold,
        "hit_rate": core.hit_rate,
        "noise_to_signal": core.noise_ratio,
        "weight": core.weight,
    }
    ranked = pl.DataFrame(table).sort("noise_to_signal", maintain_order=True)
    return ranked.fill_nan(None)


def sector_indexes(model: Frozen, X: ArrayLike) -> pl.DataFrame:
    """One column for each family, with its weighted signals. Across, they sum to the composite."""
    core = _signals(model)
    weighted = core.signals(model.prepare(X)) * core.weight
    families = np.array(_families(model))
    return pl.DataFrame(
        {str(name): weighted[:, families == name].sum(axis=1) for name in np.unique(families)}
    )


def _signals(model: Frozen) -> Signals:
    if not isinstance(model.core, Signals):
        raise InputError(f"This {model.kind} model has no signals. Fit one of the kind `signal`.")
    return model.core


def _families(model: Frozen) -> list[str]:
    return [model.families[column] for column in model.preparation.columns]
