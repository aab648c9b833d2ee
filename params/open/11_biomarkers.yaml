cohorts: [open/BRCA/rppa, open/BRCA/cnv_gistic, open/THCA/mutation, open/LGG/mutation]
markers:
  - [open/BRCA/rnaseq_log, ESR1, LumA, higher]
  - [open/BRCA/rnaseq_log, ESR1, LumB, higher]
  - [open/BRCA/rnaseq_log, ESR1, Basal, lower]
  - [open/BRCA/rnaseq_log, ERBB2, Her2, higher]
  - [open/BRCA/rppa, ER-alpha-R-V, LumA, higher]
  - [open/BRCA/rppa, ER-alpha-R-V, LumB, higher]
  - [open/BRCA/rppa, ER-alpha-R-V, Basal, lower]
  - [open/BRCA/rppa, HER2-M-V, Her2, higher]
  - [open/BRCA/cnv_gistic, ERBB2, Her2, higher]
  - [open/THCA/mutation, BRAF, any, higher]
  - [open/THCA/mutation, NRAS, any, higher]
  - [open/THCA/mutation, HRAS, any, higher]
  - [open/THCA/mutation, KRAS, any, higher]
  - [open/LGG/mutation, IDH1, G-CIMP-high, higher]
  - [open/LGG/mutation, IDH1, Codel, higher]
shuffles: 3
sizes: [1, 2, 5, 10, 50]
training_cohort: open/BRCA/rnaseq_log
clinical_table: open-tables/metabric_clinical
expression_table: open-tables/metabric_expression
folds: 5
