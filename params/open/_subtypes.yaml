# Abbasi's benchmark. Notebooks 01 to 04 include this file, and so share their split and their fits.
cohorts: [open/*]
models: [ml, dl]
features: 500
rounds: 50
settings:
  dl: {width: 0.125, epochs: 30}
folds: 5
# The classical classifiers have five folds of every matrix. The networks cost several times as much.
# They run on one matrix of each cancer and modality, and on the pairs that a claim about one cancer
# compares. Of the two miRNA platforms, that matrix has more patients.
only:
  dl:
    - open/*/rnaseq_log
    - open/*/cnv_continuous
    - open/*/methylation
    - open/*/mutation
    - open/*/rppa*
    - open/BRCA/expression_panel
    - open/LUSC/array_*
    - open/KIRC/mirna_ga
    - open/LAML/mirna_ga
    - open/LUSC/mirna_ga
    - open/[!KL]*/mirna_hiseq
    - open/KIRP/mirna_hiseq
    - open/LGG/mirna_hiseq
    - open/LIHC/mirna_hiseq
    - open/LUAD/mirna_hiseq
# The networks have the 80/20 split, and the other four folds on log RNA-seq. The seven named here
# take 70% of the networks' time, and have only the 80/20 split.
all_folds:
  dl: [open/*/rnaseq_log]
  resnet50: []
  resnet152: []
  densenet121: []
  densenet161: []
  densenet169: []
  densenet201: []
  densenet264: []
