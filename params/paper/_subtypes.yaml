# Abbasi's benchmark at full size: every feature, full-width networks and the 80/20 test.
cohorts: [paper/*]
models: [ml, dl]
features: null
rounds: null
settings:
  # NN and MLP narrow on exons and 450k methylation, where one fit would take over 10 GiB.
  dl: {width: 1.0, epochs: 100, max_weights: 64_000_000}
