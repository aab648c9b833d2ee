include: ../open/10_beyond_defaults.yaml
new_cohorts: []
compare_developed: true
cohorts:
  - paper/*/cnv_continuous
  - paper/*/rnaseq_log
  - paper/*/mirna_hiseq
  - paper/*/mutation
  - paper/*/rppa
