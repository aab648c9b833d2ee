"""Abbasi et al.: 35 classifiers on 20 cancers (notebooks 01 to 04)."""
