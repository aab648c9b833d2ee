cohorts: [starter/BRCA/mirna]
subtype: Her2
resamplers: [none, smote, nearmiss]
features: 16
folds: 2
shuffled_models: [weka_ibk]
shuffled_folds: 2
probabilistic_models: [weka_simplelogistic]
