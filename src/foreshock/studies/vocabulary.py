"""Words of the result tables, kept apart so that reading results loads no model."""

import calendar

HEADLINE = "headline"
BASE = "base"
"""The row of `contributions` that holds the base value."""

AT_RISK, IN_CRISIS, RECOVERING, UNKNOWN = "at risk", "in crisis", "recovering", "unknown"
BEATS, LOSES, TIES, TOO_FEW = "beats", "loses", "ties", "too few events"
ALL = "all"


def month_sample(month: int) -> str:
    return f"{calendar.month_name[month]} origins"
