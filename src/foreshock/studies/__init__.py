"""The study schema and the built-in studies."""
