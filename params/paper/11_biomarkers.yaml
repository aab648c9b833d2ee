cohorts: [paper/BRCA/rnaseq_log, paper/THCA/mutation, paper/LGG/mutation]
markers:
  - [paper/BRCA/rnaseq_log, ESR1, LumA, higher]
  - [paper/BRCA/rnaseq_log, ESR1, LumB, higher]
  - [paper/BRCA/rnaseq_log, ESR1, Basal, lower]
  - [paper/BRCA/rnaseq_log, ERBB2, Her2, higher]
  - [paper/THCA/mutation, BRAF, any, higher]
  - [paper/THCA/mutation, NRAS, any, higher]
  - [paper/THCA/mutation, HRAS, any, higher]
  - [paper/THCA/mutation, KRAS, any, higher]
  - [paper/LGG/mutation, IDH1, G-CIMP-high, higher]
  - [paper/LGG/mutation, IDH1, Codel, higher]
shuffles: 3
sizes: [1, 2, 5, 10, 50]
training_cohort: paper/BRCA/rnaseq_log
clinical_table: paper-tables/metabric_clinical
expression_table: paper-tables/metabric_expression
folds: 5
