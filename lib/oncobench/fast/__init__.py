"""Compiled and optimised implementations that reproduce the reference estimators."""
