"""Convert a user's tables to a cohort's inputs. ``read_cohort`` calls these steps in order."""
