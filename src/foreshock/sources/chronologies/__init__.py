"""Published lists of crises, and the records from which crises are dated by rule."""
