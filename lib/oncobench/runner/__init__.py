"""Profiles and Papermill: the implementation of ``oncobench reproduce``."""
