cohorts: [starter/BRCA/*, starter/SRBCT/*]
example_cohort: starter/BRCA/mirna
models: [lr, svm, rf, knn, gnb]
folds: 5
seed: 0
