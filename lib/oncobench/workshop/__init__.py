"""The workshop: the builder of its notebooks, and one module of checks for each lesson.

Learners keep their copies of the lessons, which call a check as ``check.split(...)``. The names of
the checks, and the order of their parameters, are therefore fixed.
"""
