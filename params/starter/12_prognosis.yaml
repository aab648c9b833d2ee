cohorts: []
clinical_table: starter/metabric
expression_table: starter/metabric
purity_cohorts: []
developed_on: []
learners: [auto, cox, coxnet, xgb, nn]
signature: 20
shuffles: 20
folds: 3
seed: 0
