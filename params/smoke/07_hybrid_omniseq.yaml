inputs: [both]
patients: 200
max_selected: 4
epochs: 5
forecast_folds: 2
folds: 2
shuffles: 1
