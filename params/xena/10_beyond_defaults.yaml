include: ../paper/10_beyond_defaults.yaml
