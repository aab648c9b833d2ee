paper: Yang 2024
claimed: >-
  SMOTE is the best of five remedies for class imbalance, and with it SGD is the best of 18
  classifiers at telling tumour from normal tissue, with an accuracy over 99%.
conclusions:
  sgd_high_accuracy:
    holds: without leakage, SGD's mean accuracy over the three cancers is still about 99%
    fails: without leakage, SGD's accuracy on our data falls short of about 99%
    undecided: our data neither confirms nor rules out an accuracy of about 99%
    sensitive: The verdict on accuracy depends on how close to 99% it must be.
  smote_best_accuracy:
    holds: SMOTE gives the highest accuracy of the five remedies
    fails: SMOTE's reported lead over the other remedies is not found
    undecided: whether SMOTE leads the other remedies is undecided
    sensitive: Another ranking statistic or margin changes the verdict on SMOTE.
  sgd_best:
    holds: SGD is best, alone or tied, in all three cancers
    fails: SGD is not the best classifier in all three cancers
    undecided: whether SGD is the best classifier is undecided, since the best ones differ by too few samples
    sensitive: Ranking by accuracy alone changes the verdict on SGD's rank.
other_findings:
  smote_raises_auc:
    holds: without leakage, SMOTE raises the classifiers' AUC on average
    fails: without leakage, we do not find that SMOTE raises the classifiers' AUC on average
    undecided: whether SMOTE raises the classifiers' AUC without leakage is undecided
caveat: Our TCGA matrices are not the authors' own, and we had analysed their copy number before.
deviations:
  - topic: Modalities
    paper: RNA-seq, gene-level copy number and methylation; about 54,000 features
    ours: RNA-seq as log2(RSEM + 1), and copy number in 1 Mb bins; 23,455 features
    direction: Expression has more weight. If that makes the task easier, no resampler can lead by much.
    profiles: [open]
  - topic: Samples (tumour and normal)
    paper: Liver 364 and 39, breast 776 and 65, colon 276 and 19
    ours: Liver 364 and 48, breast 1,075 and 89, colon 283 and 39
    direction: Liver and colon are less imbalanced, which leaves resampling a little less to gain.
    profiles: [open]
  - topic: Earlier analysis
    paper: None
    ours: >-
      The rules were revised after a run on miRNA and copy number of mostly the same patients, and
      fixed before any run with RNA-seq
    direction: The confirmatory verdicts have new RNA-seq (88% of the features), but not new patients.
    profiles: [open]
  - topic: Task
    paper: Tumour against normal tissue
    ours: HER2-enriched breast tumours against the other subtypes, with few features and folds
    direction: Lower scores. It shows the method, and does not test the paper.
    profiles: [starter, smoke]
  - topic: Matrices
    paper: RNA-seq, copy number and methylation, downloaded with TCGA-Assembler
    ours: UCSC Xena's RNA-seq and probe-level methylation, without copy number
    direction: Unknown. Methylation has most of the features.
    profiles: [xena, paper]
  - topic: Order of steps
    paper: Scaling, PCA and resampling on all samples, and then a split that ignores patients
    ours: That order ("as published"), and a leak-free one that decides the verdicts
    direction: The leak-free order can remove SMOTE's gain, by scoring no synthetic sample and by raising the score without resampling.
  - topic: The label in the PCA
    paper: Its public script leaves the label among the features
    ours: Left out; a separate table measures its effect
    direction: Probably small, since it is one feature among thousands.
  - topic: Software
    paper: WEKA's classifiers and filters, and R's themis
    ours: Our ports of WEKA's classifiers, and imbalanced-learn's resamplers
    direction: Small. Folds and random numbers differ, which can reorder nearly equal classifiers.
difficulties:
  - The best classifiers differ by one or two samples, so their ranks depend on the folds.
  - The abstract gives SGD an AUC of at least 0.999 in liver cancer, and the text gives 0.99.
  - The paper does not give NearMiss's number of neighbours or any random seed.
  - The public script includes the label in the PCA, and we cannot tell whether the paper's run did.
