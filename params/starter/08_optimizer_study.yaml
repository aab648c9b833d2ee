cohort: starter/BRCA/rnaseq_log
hidden: [50]
epochs: 20
seeds: 3
scaled_seeds: 2
decay_from: 0.01
input_counts: [250]
input_seeds: 2
