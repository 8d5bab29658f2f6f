"""Users' own files: indicators, overlays, chronologies, texts and links."""
