include: _subtypes.yaml
# One matrix of each cancer that has RNA-seq.
textbook_cohorts: [open/*/rnaseq_log]
