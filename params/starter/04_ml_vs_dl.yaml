include: 03_classifier_reliability.yaml
credited_models: [svm, hgb, xgb, rf, resnet18, resnet34, resnet101, cnn, rnn, deepgene]
wide_cohorts: [starter/SRBCT/array]
widths: [200, null]
training_fraction: 0.25
