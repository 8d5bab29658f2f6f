"""Functions of one unit's own past. Spans are in years, and may be fractions."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foreshock.indicators.asof import Floats, History
from foreshock.indicators.series import Series, Value, elementwise

SHARE_OF_WINDOW_NEEDED = 0.6


def lag(x: Series, years: float) -> Series:
    """The value that many years before the latest."""
    return _against_earlier(x, years, lambda now, then: np.where(np.isnan(now), np.nan, then))


def change(x: Series, years: float) -> Series:
    """The difference over that many years."""
    return _against_earlier(x, years, np.subtract)


def growth(x: Series, years: float) -> Series:
    """Growth over that many years, in per cent; missing where the start is not positive."""
    return _against_earlier(
        x, years, lambda now, then: np.where(then > 0, 100 * (now / then - 1), np.nan)
    )


def mean(x: Series, years: float) -> Series:
    """The average over that many years."""
    return _rolling(x, years, _mean)


def volatility(x: Series, years: float) -> Series:
    """The standard deviation over that many years."""
    return _rolling(x, years, _spread)


def drawdown(x: Series, years: float) -> Series:
    """How far below its peak of that many years, in per cent."""

    def below_peak(window: Floats) -> Floats:
        peak = np.fmax.reduce(window, axis=-1)
        return np.where(peak > 0, 100 * (1 - window[..., -1] / peak), np.nan)

    return _rolling(x, years, below_peak)


def deviation(x: Series, years: float) -> Series:
    """Standard deviations from its own average of that many years."""

    def distance(window: Floats) -> Floats:
        spread, centre = _spread(window), _mean(window)
        # A constant series has a spread of rounding error only.
        flat = spread <= 1e-12 * np.abs(centre)
        return np.where(flat, 0.0, (window[..., -1] - centre) / spread)

    return _rolling(x, years, distance)


def log(x: Value) -> Value:
    """The natural logarithm."""
    return elementwise(x, np.log)


def absolute(x: Value) -> Value:
    """The size, whatever the sign."""
    return elementwise(x, np.abs)


def clip(x: Value, low: float, high: float) -> Value:
    """Held between two bounds."""
    return elementwise(x, lambda values: np.clip(values, low, high))


def by_row(kernel: Callable[..., Floats], values: Floats, *settings: float) -> Floats:
    """Run a compiled loop over [row, period] on [origin, unit, period] values."""
    rows = np.ascontiguousarray(values).reshape(-1, values.shape[-1])
    return kernel(rows, *settings).reshape(*values.shape[:-1], -1)


def _against_earlier(
    x: Series, years: float, compare: Callable[[Floats, Floats], Floats]
) -> Series:
    def apply(past: History) -> Floats:
        back = past.periods(years)
        return compare(past.values[..., back:], past.values[..., :-back])

    return x.transform(apply, reach=years)


def _rolling(x: Series, years: float, summarise: Callable[[Floats], Floats]) -> Series:
    def apply(past: History) -> Floats:
        width = past.periods(years)
        window = sliding_window_view(past.values, width, axis=-1)
        enough = _count(window) >= SHARE_OF_WINDOW_NEEDED * width
        return np.where(enough & ~np.isnan(window[..., -1]), summarise(window), np.nan)

    return x.transform(apply, reach=years)


def _count(window: Floats) -> Floats:
    return np.asarray((~np.isnan(window)).sum(axis=-1))


def _mean(window: Floats) -> Floats:
    return np.asarray(np.nansum(window, axis=-1) / _count(window))


def _spread(window: Floats) -> Floats:
    squares = np.nansum((window - _mean(window)[..., None]) ** 2, axis=-1)
    return np.asarray(np.sqrt(squares / (_count(window) - 1)))


FUNCTIONS = (lag, change, growth, mean, volatility, drawdown, deviation, log, absolute, clip)
