"""Checks of a cohort or a result, shared by every task and command."""
