"""Gupta et al.: optimisers (notebook 08)."""
