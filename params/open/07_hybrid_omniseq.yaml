clinical_table: open-tables/metabric_clinical
expression_table: open-tables/metabric_expression
targets: [er, er_ihc, her2]
candidates: 50
max_selected: 20
epochs: 50
forecast_folds: 3
folds: 5
shuffles: 2
patients: null
