# The open matrices on which outcomes.py and power.py measure: one per cancer and modality.
cohorts:
  - open/*/cnv_continuous
  - open/*/expression_panel
  - open/ACC/rnaseq_log
  - open/*/methylation
  - open/KIRC/mirna_ga
  - open/LAML/mirna_ga
  - open/LUSC/mirna_ga
  - open/[!K]*/mirna_hiseq
  - open/KIRP/mirna_hiseq
  - open/*/mutation
  - open/*/rppa
developed_on: [ACC, BRCA, ESCA, HNSC, KIRP, LGG, LUAD, PCPG, SKCM, THCA]
