"""The saved model's schema, the identifiers of its types, and its migrations."""
