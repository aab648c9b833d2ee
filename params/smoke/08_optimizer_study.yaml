cohort: starter/BRCA/rnaseq_log
hidden: [8]
epochs: 2
seeds: 1
scaled_seeds: 1
input_counts: [250]
input_seeds: 1
