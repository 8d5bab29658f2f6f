"""Splits, the runner, calibration, metrics and verdicts."""
