"""Briefs: sandboxed templates, filled from the result tables, as HTML and as PDF."""
