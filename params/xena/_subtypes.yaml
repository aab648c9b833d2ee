# Abbasi's benchmark on Xena's own matrices, behind a feature filter and with narrow networks.
include: ../paper/_subtypes.yaml
features: 5000
settings:
  dl: {width: 0.125, epochs: 30}
