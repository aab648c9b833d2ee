# Differences in balanced accuracy, one per cancer, averaged over cancers. The networks are the
# textbook form and QDA has no shrinkage. Our adapted networks and shrunk QDA set the robustness.
reliable_ml: &tier
  unit: parts
  paper: Abbasi 2025
  source: Section 3.3, Fig. 4a, Table 3
  claim: Logistic regression, SVM, histogram boosting, XGBoost and random forest beat the other classical classifiers.
  published: top tier
  rule: parts
  reading: The paper names each of these classifiers, so the claim must hold for each.
  changed: &by_member >-
    The first rule averaged the named classifiers, and used our adapted networks and shrunk QDA on
    one test set.
  needs: &open The open profile has 20 cancers.
  figure: figures/fig4a_ml.png
reliable_lr: &member
  part_of: reliable_ml
  unit: difference in balanced accuracy
  paper: Abbasi 2025
  source: Section 3.3, Fig. 4a, Table 3
  claim: Logistic regression beats the mean of the classical classifiers outside the top tier.
  published: top tier
  rule: above
  margin: 0.03
  general: true
  reading: The paper names scikit-learn 1.3.2 and tuned nothing, so the classifiers have their defaults.
  changed: *by_member
  needs: *open
  figure: figures/fig4a_ml.png
reliable_svm:
  <<: *member
  claim: SVM beats the mean of the classical classifiers outside the top tier.
  reading: The paper names no kernel, so both RBF (scikit-learn's default) and linear are readings.
reliable_hgb:
  <<: *member
  claim: Histogram boosting beats the mean of the classical classifiers outside the top tier.
reliable_xgb:
  <<: *member
  claim: XGBoost beats the mean of the classical classifiers outside the top tier.
reliable_rf:
  <<: *member
  claim: Random forest beats the mean of the classical classifiers outside the top tier.
weak_boosters:
  <<: *tier
  claim: Gradient boosting and LightGBM do worse than the other classical classifiers.
  published: lowest tier
weak_gb: &weak
  <<: *member
  part_of: weak_boosters
  claim: Gradient boosting does worse than the mean of the other classical classifiers.
  published: lowest tier
  rule: below
weak_lgbm:
  <<: *weak
  claim: LightGBM does worse than the mean of the other classical classifiers.
weak_qda:
  <<: *weak
  part_of: ""
  claim: QDA does worse than the other classical classifiers.
  reading: The paper names scikit-learn 1.3.2 and tuned nothing, so QDA has no shrinkage.
  changed: The first rule used shrunk QDA on one test set.
reliable_dl: &deep_tier
  <<: *tier
  source: Section 3.4, Fig. 4b, Table 4
  claim: NN, MLP, CNN and ResNet-18 beat the other networks.
  figure: figures/fig4b_dl.png
reliable_nn: &network
  <<: *member
  part_of: reliable_dl
  source: Section 3.4, Fig. 4b, Table 4
  claim: NN beats the mean of the networks outside the top tier.
  reading: The paper describes the standard architectures and no change to them, so the networks are the textbook form.
  figure: figures/fig4b_dl.png
reliable_mlp:
  <<: *network
  claim: MLP beats the mean of the networks outside the top tier.
reliable_cnn:
  <<: *network
  claim: CNN beats the mean of the networks outside the top tier.
reliable_resnet18:
  <<: *network
  claim: ResNet-18 beats the mean of the networks outside the top tier.
weak_densenets:
  <<: *deep_tier
  claim: The DenseNets do worse than the other networks.
  published: lowest tier
weak_densenet121: &weak_network
  <<: *network
  part_of: weak_densenets
  claim: DenseNet-121 does worse than the mean of the networks that are not DenseNets.
  published: lowest tier
  rule: below
weak_densenet161:
  <<: *weak_network
  claim: DenseNet-161 does worse than the mean of the networks that are not DenseNets.
weak_densenet169:
  <<: *weak_network
  claim: DenseNet-169 does worse than the mean of the networks that are not DenseNets.
weak_densenet201:
  <<: *weak_network
  claim: DenseNet-201 does worse than the mean of the networks that are not DenseNets.
weak_densenet264:
  <<: *weak_network
  claim: DenseNet-264 does worse than the mean of the networks that are not DenseNets.
deeper_resnets:
  <<: *deep_tier
  claim: ResNet-101 and ResNet-152 do worse than ResNet-18.
  published: lowest tier
deeper_resnet101:
  <<: *weak_network
  part_of: deeper_resnets
  claim: ResNet-101 does worse than ResNet-18.
deeper_resnet152:
  <<: *weak_network
  part_of: deeper_resnets
  claim: ResNet-152 does worse than ResNet-18.
# The printed leads are below the usual margin, so they take its place.
svm_first: &best
  <<: *member
  part_of: ""
  central: true
  source: Abstract, section 3.5, Fig. 5a
  claim: On each cancer's best matrix, SVM is the best classical classifier (its lead over the closest other).
  published: "0.01"
  margin: 0
  reading: >-
    The paper names no kernel, so both RBF (scikit-learn's default) and linear are readings. The
    interval's upper limit has Bonferroni's correction for the number of rivals.
  changed: The first rule used only the RBF kernel, on one test set.
  figure: figures/fig5a_ml.png
svm_first_rnaseq:
  <<: *best
  central: false
  part_of: svm_first
  claim: On log RNA-seq alone, SVM is the best classical classifier (its lead over the closest other).
  published: ""
  margin: 0.01
  changed: ""
  confirmatory_on: ["open/[!A]*/rnaseq_log"]
  figure: figures/fig4a_ml.png
nn_first:
  <<: *best
  central: false
  source: Section 3.5, Fig. 5b
  claim: On each cancer's best matrix, NN is the best network (its lead over the closest other).
  published: "0.02"
  reading: >-
    The networks are the textbook form. The interval's upper limit has Bonferroni's correction for
    the number of rivals.
  changed: The first rule used our adapted networks.
  figure: figures/fig5b_dl.png
fig5:
  unit: parts
  paper: Abbasi 2025
  source: Section 3.5, Fig. 5
  claim: The best classifiers reach the scores in Fig. 5.
  rule: parts
  needs: &paper The paper profile has the publisher's matrices, with every feature.
  figure: figures/fig5a_ml.png
svm_score: &score
  part_of: fig5
  unit: balanced accuracy
  paper: Abbasi 2025
  source: Section 3.5, Fig. 5a
  claim: SVM's mean balanced accuracy on each cancer's best matrix.
  published: "0.78"
  rule: within
  general: true
  decided_as_published: true
  needs: *paper
  figure: figures/fig5a_ml.png
nn_score:
  <<: *score
  source: Section 3.5, Fig. 5b
  claim: NN's mean balanced accuracy on each cancer's best matrix.
  published: "0.74"
  figure: figures/fig5b_dl.png
