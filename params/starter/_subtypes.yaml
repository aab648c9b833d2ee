# Abbasi's benchmark. Notebooks 01 to 04 include this file, and so share their split and their fits.
cohorts: [starter/BRCA/*, starter/SRBCT/*]
models: [ml, dl]
features: 200
rounds: 50
settings:
  dl: {width: 0.125, epochs: 7}
only: {}
folds: null
all_folds: {}
bins: 32
seed: 0
saved: null
