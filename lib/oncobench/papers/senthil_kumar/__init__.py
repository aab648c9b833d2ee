"""Senthil Kumar et al.: germline variants (notebook 09)."""
