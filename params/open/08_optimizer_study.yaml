cohort: open-origin/rnaseq
epochs: 50
seeds: 24
scaled_seeds: 4
input_counts: [250, 2500]
input_seeds: 5
