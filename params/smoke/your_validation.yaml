# The example is quick as it stands.
