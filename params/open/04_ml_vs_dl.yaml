include: 03_classifier_reliability.yaml
# ACC's RNA-seq was scored before the rules were fixed, so it is in no confirmatory test.
wide_cohorts: ["open/[!A]*/rnaseq_log"]
widths: [500, 4000, null]
