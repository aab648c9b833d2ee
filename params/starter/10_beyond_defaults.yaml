cohorts: [starter/BRCA/mirna, starter/BRCA/rnaseq_log, starter/BRCA/methylation, starter/SRBCT/array]
developed_on: [BRCA]
new_cohorts: []
compare_developed: true
rival_models: [svm, rf, xgb]
rival_features: 100
penalties: [0.01, 1.0]
sizes: [100, 1000]
shares: [0.25, 0.5]
folds: 3
seed: 0
