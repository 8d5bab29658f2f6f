"""What is happening to a unit's partners."""

import numpy as np

from foreshock.indicators.asof import weights_as_of
from foreshock.indicators.peers import region
from foreshock.indicators.scope import Scope
from foreshock.indicators.series import Reading

SHARE_OF_WEIGHT_NEEDED = 0.5


def partners(scope: Scope, x: Reading, matrix: str = "") -> Reading:
    """The partners' average, weighted by an added matrix; with none named, the region's."""
    if not matrix:
        return region(scope, x)
    averages = np.full(scope.grid.shape, np.nan)
    if scope.links is not None:
        known = ~np.isnan(x.values)
        filled = np.where(known, x.values, 0.0)
        for origin, weights in enumerate(weights_as_of(scope.links, matrix, scope.grid)):
            covered = (weights * known[origin]).sum(axis=1)
            enough = covered >= SHARE_OF_WEIGHT_NEEDED * weights.sum(axis=1)
            total = (weights * filled[origin]).sum(axis=1)
            averages[origin] = np.where(enough, total / covered, np.nan)
    return Reading.of(scope.grid, averages, f"partners by {matrix}")


FUNCTIONS = (partners,)
