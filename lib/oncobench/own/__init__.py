"""The workflows ``compare``, ``validate`` and ``predict`` on a user's cohort, and their reports."""
