"""Banupriya and Sethukarasi: receptor status (notebooks 06 and 07)."""
