"""A unit's forecasts over time, as the coordinates of a small drawing."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby

from foreshock.publish.site.blocks import Row

LEFT, RIGHT, TOP, BOTTOM = 26, 326, 6, 82
CEILINGS = (0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0)


def plotted(rows: Sequence[Row], rival: dict[date, float]) -> Row:
    """`rows` are in order of origin. A line breaks wherever there is no figure."""
    years = [row["origin"].year + row["origin"].month / 12 for row in rows]
    first, last = years[0], max(years[-1], years[0] + 1)
    highest = max(
        [*(row["probability"] or 0 for row in rows), *rival.values(), rows[-1]["high"] or 0]
    )
    ceiling = next(each for each in CEILINGS if each >= highest)

    def x(year: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (year - first) / (last - first), 1)

    def y(chance: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * min(chance / ceiling, 1), 1)

    def runs(values: Sequence[float | None]) -> list[list[tuple[float, float]]]:
        parts = groupby(zip(years, values, strict=True), key=lambda pair: pair[1] is not None)
        return [[(x(t), y(v or 0)) for t, v in part] for shown, part in parts if shown]

    low, high, ours = (runs([row[key] for row in rows]) for key in ("low", "high", "probability"))
    # A status holds until the next origin.
    steps = zip(years, [*years[1:], last + (last - first) / 100], rows, strict=True)
    spells = [
        list(part)
        for inside, part in groupby(steps, key=lambda step: step[2]["crisis_since"] is not None)
        if inside
    ]
    every = 5 if last - first < 40 else 25
    return {
        "ranges": [_joined(up + down[::-1]) for up, down in zip(high, low, strict=True)],
        "ours": [_joined(run) for run in ours],
        "dots": [run[-1] for run in ours],
        "theirs": [_joined(run) for run in runs([rival.get(row["origin"]) for row in rows])],
        "crises": [(x(s[0][0]), round(x(s[-1][1]) - x(s[0][0]), 1)) for s in spells],
        "levels": [(y(share * ceiling), share * ceiling) for share in (0, 0.5, 1)],
        "years": [
            (x(t), t) for t in range(int(first), int(last) + 1) if t >= first and t % every == 0
        ],
        "box": (LEFT, RIGHT, TOP, BOTTOM),
    }


def _joined(points: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)
