"""Shapley values, Shapley regressions, scenarios and analogues."""

from foreshock.explain.trees import tree_shapley

__all__ = ["tree_shapley"]
