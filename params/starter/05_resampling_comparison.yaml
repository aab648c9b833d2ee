# The starter data has no normal tissue, so a subtype that is about as rare stands in for it.
cohorts: [starter/BRCA/rnaseq_log, starter/BRCA/methylation, starter/BRCA/mirna]
subtype: Her2
folds: 2  # the paper's are 10
shuffled_models: [weka_naivebayes, weka_smo, weka_ibk, weka_j48, weka_randomforest]
shuffled_folds: 2
models: [weka]
resamplers: [none, smote, under, nearmiss, tomek, cost]
features: 50
variance: 0.95
probabilistic_models: [weka_simplelogistic, weka_logistic, weka_naivebayes, weka_bayesnet,
  weka_votedperceptron, weka_randomforest]
seed: 0
