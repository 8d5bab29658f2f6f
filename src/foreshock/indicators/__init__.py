"""The catalogue, its formulas and the as-of panel."""
