models: [lr, gnb]
folds: 3
repeats: 2
