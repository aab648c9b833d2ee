include: 03_classifier_reliability.yaml
wide_cohorts: [paper/*/rnaseq_log]
widths: [500, 5000, null]
