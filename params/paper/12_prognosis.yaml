include: ../open/12_prognosis.yaml
cohorts: &matrices
  - paper/*/cnv_continuous
  - paper/*/rnaseq_log
  - paper/*/mirna_hiseq
  - paper/*/mutation
  - paper/*/rppa
purity_cohorts: *matrices
clinical_table: paper-tables/metabric_clinical
expression_table: paper-tables/metabric_expression
learners: [auto, cox, coxnet, xgb]
