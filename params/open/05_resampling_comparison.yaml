# RNA-seq and copy number are the two of the paper's three modalities that have normal tissue here.
cohorts:
  - open-normal/LIHC/rnaseq
  - open-normal/LIHC/cnv
  - open-normal/BRCA/rnaseq
  - open-normal/BRCA/cnv
  - open-normal/COAD/rnaseq
  - open-normal/COAD/cnv
subtype: null
features: null
folds: 10
shuffled_models: [weka]
shuffled_folds: 5
