cohorts: [starter/BRCA/mirna, starter/BRCA/methylation]
rival_models: [svm]
penalties: [0.01]
sizes: [10, 30]
shares: [0.2]
folds: 2
