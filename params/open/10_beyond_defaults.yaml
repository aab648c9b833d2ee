# One matrix per cancer and modality. Of the two miRNA platforms, it is the one with more patients.
cohorts:
  - open/*/cnv_continuous
  - open/*/rnaseq_log
  - open/*/methylation
  - open/KIRC/mirna_ga
  - open/LAML/mirna_ga
  - open/LUSC/mirna_ga
  - open/[!K]*/mirna_hiseq
  - open/KIRP/mirna_hiseq
  - open/*/mutation
  - open/*/rppa
developed_on: [ACC, BRCA, ESCA, HNSC, KIRP, LGG, LUAD, PCPG, SKCM, THCA]
# auto was fixed before any RNA-seq matrix but ACC's was first run.
new_cohorts: ["open/[!A]*/rnaseq_log"]
# The other matrices of `developed_on` would favour auto, so they are used only in fusion.
compare_developed: false
rival_features: 500
folds: 5
