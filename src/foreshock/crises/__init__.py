"""Chronologies, dating rules, twin crises and outcomes."""
