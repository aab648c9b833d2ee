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
# The consensus purity was computed from neither miRNA nor proteins.
purity_cohorts:
  - open/KIRC/mirna_ga
  - open/LUSC/mirna_ga
  - open/[!K]*/mirna_hiseq
  - open/KIRP/mirna_hiseq
  - open/*/rppa
clinical_table: open-tables/metabric_clinical
expression_table: open-tables/metabric_expression
# On about 36,000 features, xgb would take about six times as long as these three together.
learners: [auto, cox, coxnet]
folds: 5
