# The paper's cases are its larger class, so its precision, recall and F1 are about the class that
# is not oversampled. Directions are therefore tested on our larger class, whichever that is.
# "As published" has three readings: the real 30%, the partly synthetic 10%, and a split that follows
# the oversampling of all rows.
cases: &private
  unit: variants
  paper: Senthil Kumar 2026
  source: Fig. 1
  claim: After cleaning, 1,213 variants of patients remain (and 755 of healthy people).
  rule: matches
  published: "1213"
  needs: It needs the paper's variants, which are private.
  figure: figures/fig1_class_counts.png

printed_f1: &printed
  unit: networks whose printed scores agree
  paper: Senthil Kumar 2026
  source: Fig. 7
  claim: All four printed F1 scores follow from the printed precision and recall.
  rule: matches
  published: "4"
  figure: tables/fig7_printed_scores.csv
printed_test_sets:
  <<: *printed
  source: Abstract, Methods, Fig. 7
  claim: The four networks' accuracies of over 98% can arise on a test set that the paper describes.
  central: true
  reading: >-
    The data is private, so the scores cannot be measured again. We check whether any confusion
    matrix of a stated size gives a network's printed accuracy, precision and recall.
  changed: The first rule did not allow for pooling the two stated test sets.
printed_real_test_rows:
  <<: *printed
  part_of: printed_test_sets
  unit: test sets with the data's class ratio
  claim: The three oversampled networks' test sets have the class ratio of real variants (62% cases).
  source: Our check of Fig. 7
  published: "3"
  reading: >-
    The paper does not assert this; we test which test set gave its scores. A test set of real rows has about the data's share of cases, and one that is drawn after
    oversampling has about 50%. We compare 62% with the 95% interval of each recovered share.
  changed: It was added after the confusion matrices had been recovered.
  figure: tables/fig7_test_sets.csv
printed_oversampling_gain:
  <<: *printed
  unit: difference in balanced accuracy
  source: Our check of Fig. 7
  claim: The printed scores imply a higher balanced accuracy with an oversampler than without.
  rule: above
  published: ""
  reading: >-
    The paper asks this (Question 1) but does not assert it. We take the best oversampler, and the confusion matrices most favourable to it. The networks
    differ by a few errors on different test sets, so this shows no harm from oversampling either.
  changed: It was added after the confusion matrices had been recovered.
  figure: tables/fig7_test_sets.csv
printed_best_precision:
  <<: *printed
  unit: difference in precision
  claim: Of the printed precisions, SMOTE-ENN's is the highest (its lead over the best other).
  rule: above
  published: ""

fig7: &table
  unit: rows beneath
  paper: Senthil Kumar 2026
  source: Fig. 7
  claim: The four networks reach the accuracies in Fig. 7.
  rule: parts
  needs: It needs the paper's variants, which are private.
  figure: figures/fig7_scores.png
accuracy_none: &accuracy
  <<: *private
  part_of: fig7
  unit: accuracy
  source: Fig. 7
  claim: Accuracy with the unbalanced set.
  rule: within
  published: "0.9898"
  decided_as_published: true
  figure: figures/fig7_scores.png
accuracy_adasyn: {<<: *accuracy, claim: Accuracy with ADASYN., published: "0.9854"}
accuracy_smote_enn: {<<: *accuracy, claim: Accuracy with SMOTE-ENN., published: "0.9868"}
accuracy_borderline_smote:
  {<<: *accuracy, claim: Accuracy with Borderline-SMOTE., published: "0.9835"}
fig8:
  <<: *table
  source: Fig. 8
  claim: The four networks reach the AUCs in Fig. 8.
  figure: figures/fig8_roc.png
auc_none: &auc
  <<: *accuracy
  part_of: fig8
  unit: AUC
  source: Fig. 8
  claim: AUC with the unbalanced set.
  published: "0.99"
  figure: figures/fig8_roc.png
auc_adasyn: {<<: *auc, claim: AUC with ADASYN., published: "1.00"}
auc_smote_enn: {<<: *auc, claim: AUC with SMOTE-ENN., published: "1.00"}
auc_borderline_smote: {<<: *auc, claim: AUC with Borderline-SMOTE., published: "0.99"}

hypothesis:
  <<: &direction
    paper: Senthil Kumar 2026
    source: Hypothesis
    unit: difference in balanced accuracy
    rule: above
    margin: 0.03
    more: genes
    requires: {features: 10, dropout: [0.6, 0.7, 0.8], imbalance: 1.6}
    changed: It was first tested at a class ratio of 7.1 to 1, and without a margin.
    needs: It needs the unbalanced network and the oversamplers that it names.
    figure: tables/contributions.csv
  claim: >-
    Oversampling with ten features gives a higher balanced accuracy than the unbalanced set with all
    features (averaged over the oversamplers).
  central: true
  reading: >-
    The paper asks how much oversampling enhances the network, and its hypothesis names sensitivity
    and specificity, whose mean is balanced accuracy. It prints no score for all features.
hypothesis_noninferior:
  <<: &hypothesis_part
    <<: *direction
    part_of: hypothesis
    changed: It was added after a result at a class ratio of 7.1 to 1 had been seen.
  claim: In the hypothesis's weaker sense, its balanced accuracy is at least as good.
  rule: noninferior
hypothesis_adasyn: {<<: *hypothesis_part, claim: It is higher with ADASYN.}
hypothesis_smote_enn: {<<: *hypothesis_part, claim: It is higher with SMOTE-ENN.}
hypothesis_borderline_smote: {<<: *hypothesis_part, claim: It is higher with Borderline-SMOTE.}
hypothesis_accuracy:
  <<: *direction
  unit: difference in accuracy
  claim: >-
    Oversampling with ten features gives a higher accuracy than the unbalanced set with all
    features (averaged over the oversamplers).
  changed: It was added after the accuracies at a class ratio of 7.1 to 1 had been seen.
ten_features:
  <<: &as_good
    <<: *direction
    rule: noninferior
    changed: The first rule also counted a gain against the claim, at a class ratio of 7.1 to 1.
  unit: difference in AUC
  source: Question 2, Fig. 8
  claim: Ten selected features give as good an AUC as all of them.
  central: true
  margin: 0.01
  reading: >-
    The paper says that selection did not diminish discrimination, so a gain agrees with it. It
    prints no AUC for all features.
auc_gain_adasyn: &gain
  <<: *direction
  unit: difference in AUC
  source: Fig. 8
  claim: ADASYN gives a higher AUC than the unbalanced set.
  published: "0.01"
  margin: 0  # The printed effects are smaller than 0.03, so they serve as the margins.
  changed: It was first tested at a class ratio of 7.1 to 1, and with a margin above the printed effect.
  figure: tables/differences.csv
auc_gain_smote_enn:
  <<: *gain
  claim: SMOTE-ENN gives a higher AUC than the unbalanced set.
precision_gain_smote_enn:
  <<: *gain
  unit: difference in precision
  source: Fig. 7
  claim: SMOTE-ENN gives the larger class a higher precision than the unbalanced set does.
  published: "0.0053"
recall_loss: &recall
  <<: *gain
  unit: difference in recall
  source: Fig. 7
  claim: Oversampling lowers the larger class's recall (averaged over the oversamplers).
  rule: below
  published: "-0.0189"
recall_loss_adasyn: &recall_part
  <<: *recall
  part_of: recall_loss
  claim: It is lower with ADASYN.
  published: "-0.0205"
  changed: It was added after a result at a class ratio of 7.1 to 1 had been seen.
recall_loss_smote_enn: {<<: *recall_part, claim: It is lower with SMOTE-ENN., published: "-0.0162"}
recall_loss_borderline_smote:
  {<<: *recall_part, claim: It is lower with Borderline-SMOTE., published: "-0.0200"}
f1_gain_adasyn: &f1
  <<: *as_good
  unit: difference in F1
  source: Fig. 7
  claim: The larger class's F1 is about as good with ADASYN as with the unbalanced set.
  published: "-0.0064"
  figure: tables/differences.csv
f1_gain_smote_enn:
  <<: *f1
  claim: The larger class's F1 is about as good with SMOTE-ENN as with the unbalanced set.
  published: "-0.0055"
f1_gain_borderline_smote:
  <<: *f1
  claim: The larger class's F1 is about as good with Borderline-SMOTE as with the unbalanced set.
  published: "-0.0081"

fig9:
  <<: *table
  source: Fig. 9
  claim: The patients' variants fall in genes and chromosomes as Fig. 9 shows.
  figure: figures/fig9_genes.png
top_gene: &share
  <<: *private
  part_of: fig9
  unit: share of variants
  source: Fig. 9
  claim: One gene (MADD) holds 18.41% of the cases' variants in the top 15 genes.
  published: "0.1841"
  figure: figures/fig9_genes.png
no_dominant_chromosome:
  <<: *share
  claim: No chromosome holds a majority of the cases' variants in the top 15 genes.
  rule: below
  threshold: 0.5
  published: "0.3092"
  own_data: true
  changed: The first rule let substitute data decide it.
heterozygous:
  <<: *private
  unit: difference in shares
  source: Fig. 10
  claim: Cases have a larger share of heterozygous genotypes than controls (58.9% against 39.8%).
  rule: above
  published: "0.191"
  needs: It needs a table with zygosity. The Mizo data is private, and no public table here has it.
  figure: ""
