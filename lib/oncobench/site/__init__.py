"""The static site that Sphinx builds: a profile's results, the manual and the API reference."""
