expression_tables: [open-tables/mainz_expression, open-tables/transbig_expression]
clinical_tables: [open-tables/mainz_clinical, open-tables/transbig_clinical]
signature_tables: [open-signatures/*]
example_cohort: null
example_classes: []
example_lists: {}
example_weights: {}
proliferation_list: META-PCNA
example_list: VANTVEER
random_sizes: [10, 30, 100, 300]
sets_per_size: 200
set_count: 1000
shuffles: 100
