include: _subtypes.yaml
textbook_cohorts: [paper/*/mirna_hiseq]
