"""The manual's measured tables, as Markdown, from a finished workspace."""
