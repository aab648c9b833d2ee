cohorts: [starter/BRCA/rnaseq_log, starter/BRCA/mirna]
shuffles: 2
markers:
- [starter/BRCA/rnaseq_log, ESR1, LumA, higher]
- [starter/BRCA/rnaseq_log, ESR1, LumB, higher]
- [starter/BRCA/rnaseq_log, ESR1, Basal, lower]
- [starter/BRCA/rnaseq_log, ERBB2, Her2, higher]
top: 10
sizes: [2, 5]
panel: 20
tolerance: 0.03
training_cohort: starter/BRCA/rnaseq_log
clinical_table: null
expression_table: null
external_models: [lr, svm, rf]
folds: 3
seed: 0
