"""Code that is specific to one paper. Shared packages must not import it."""
