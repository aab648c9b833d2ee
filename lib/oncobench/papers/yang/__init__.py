"""Yang and Mirzaei: resampling (notebook 05)."""
