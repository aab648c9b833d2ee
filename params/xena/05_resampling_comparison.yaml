include: ../paper/05_resampling_comparison.yaml
features: 20000
