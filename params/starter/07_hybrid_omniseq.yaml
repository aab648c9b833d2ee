clinical_table: starter/metabric
expression_table: starter/metabric
targets: [er_ihc]
epochs: 30
forecast_folds: 2
folds: 2
shuffles: 1
inputs: [clinical, expression, both]
patients: 1000
candidates: 50
max_selected: 20
variance: 0.75
seed: 0
