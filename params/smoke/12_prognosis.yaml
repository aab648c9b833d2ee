learners: [auto]
shuffles: 2
folds: 2
