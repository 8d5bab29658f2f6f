"""Early warning of financial crises, with every model scored beside its simple rivals."""
