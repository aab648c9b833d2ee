include: 03_classifier_reliability.yaml
wide_cohorts: [starter/SRBCT/array]
widths: [16, 32]
credited_models: [svm, rf, cnn, rnn]
