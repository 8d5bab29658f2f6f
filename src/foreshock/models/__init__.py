"""Rivals and learners, all scikit-learn estimators, and their frozen forms."""
