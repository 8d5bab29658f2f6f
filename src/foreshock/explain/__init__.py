"""Shapley values, Shapley regressions, scenarios and analogues."""
