include: _subtypes.yaml
textbook_cohorts: [starter/SRBCT/array]
