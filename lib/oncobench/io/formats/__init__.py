"""File formats: from bytes to a header and cells, before rows and columns have roles."""
