"""Feature importance, small panels, and transfer between cohorts."""
