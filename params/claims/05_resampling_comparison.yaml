# Margins follow the error rate. For the best classifiers it is 0.005, the error rate of the paper's
# best classifier in liver cancer. For the mean of the 18 it is 0.01, a fifth of the error rate at
# the paper's cut-off of 0.95.
smote_best_accuracy: &base
  paper: Yang 2024
  source: Abstract, Tables 2, 7
  claim: SMOTE gives a higher best accuracy than each of the other four resamplers.
  central: true
  unit: difference in accuracy
  published: "0.008"
  rule: above
  margin: 0.005
  reading: >-
    The paper chooses SMOTE in liver cancer by the highest score of its 18 classifiers: 99.5% with
    SMOTE, against 98.7% with cost-sensitive training. Its other criteria are the rows beneath.
  confirmatory_on: ["* (CNV + RNA-seq)"]
  requires: {models: [weka], variance: 0.95}
  needs: It needs all 18 classifiers and all five resamplers, as in the open profile.
  figure: tables/table7_table8_summaries.csv
smote_best_accuracy_brca: &part
  <<: *base
  part_of: smote_best_accuracy
  central: false
  source: Table 8
  claim: In breast cancer, SMOTE gives a higher best accuracy than each of the other four resamplers.
  published: ""
  reading: ""
  needs: It needs tumours and normal tissue in two or more modalities, as in the open profile.
smote_most_over_accuracy: &counted
  <<: *part
  source: Tables 7, 8
  claim: More classifiers exceed an accuracy of 0.95 after SMOTE than after each other resampler.
  unit: difference in the number of classifiers
  margin: 1
  needs: &grid It needs all 18 classifiers and all five resamplers, as in the open profile.
smote_best_auc: &resampler
  <<: *part
  part_of: ""
  source: Tables 3, 7
  claim: SMOTE gives a higher best AUC than each of the other four resamplers.
  unit: difference in AUC
  reading: The paper ranks the resamplers by their highest score in liver cancer.
  needs: *grid
smote_most_over_auc:
  <<: *counted
  part_of: smote_best_auc
  claim: More classifiers exceed an AUC of 0.95 after SMOTE than after each other resampler.

# Each of these is a mean over the classifiers, in liver and breast cancer (Tables 2 to 8).
smote_raises_auc: &mean
  <<: *resampler
  source: Tables 3, 7, 8
  claim: SMOTE raises the classifiers' AUC, on average.
  margin: 0.01
  reading: ""
  figure: figures/gain.png
under_lowers_accuracy: &lower
  <<: *mean
  source: Table 2
  claim: Random under-sampling lowers the classifiers' accuracy, on average.
  unit: difference in accuracy
  rule: below
nearmiss_lowers_accuracy:
  <<: *lower
  claim: NearMiss-1 lowers the classifiers' accuracy, on average.
tomek_changes_little:
  <<: *mean
  source: Table 3
  claim: Removing Tomek links leaves the classifiers' mean AUC nearly as it was.
  rule: near
  threshold: 0.01

# The rest need tumours and normal tissue. A subtype has no bearing on them.
smote_raises_auc_lihc: &tissue
  <<: *mean
  source: Table 3
  claim: In liver cancer, SMOTE raises the AUC of most of the 18 classifiers.
  unit: classifiers
  published: "14"
  threshold: 9
  margin: 0
  reading: The paper counts the classifiers whose AUC rose, by any amount, and so do we.
  needs: It needs tumours and normal tissue in two or more modalities, as in the open profile.
  figure: figures/table3_auc.png
smote_helps_logistic_lihc: &accuracy
  <<: *tissue
  source: Table 2
  claim: In liver cancer, SMOTE raises the accuracy of Logistic.
  unit: difference in accuracy
  published: "0.20"
  threshold: 0
  margin: 0.01
  reading: ""
  figure: figures/table2_accuracy.png

sgd_best:
  <<: *tissue
  source: Abstract, Table 13
  claim: After SMOTE, SGD is the best of the 18 classifiers in liver, breast and colon cancer.
  central: true
  unit: cancers in which SGD is best
  published: "3"
  threshold: 2
  reading: >-
    The paper's best classifier has the highest score on the most of its five metrics, and ties
    count. We apply that rule to each cancer, and to each bootstrap resample of its patients.
  figure: tables/table13_best_classifiers.csv
# SMO, which the paper ranks equal or second, is not a comparator.
sgd_best_lihc: &lead
  <<: *accuracy
  part_of: sgd_best
  source: Table 10
  claim: In liver cancer after SMOTE, SGD is more accurate than every other classifier but SMO.
  published: ""
  margin: 0.005
  figure: tables/table10_after_smote.csv
sgd_best_brca:
  <<: *lead
  source: Table 11
  claim: In breast cancer after SMOTE, SGD is more accurate than every other classifier but SMO.
  figure: ""
sgd_best_coad:
  <<: *lead
  source: Table 12
  claim: In colon cancer after SMOTE, SGD is more accurate than every other classifier but SMO.
  figure: ""

sgd_high_accuracy: &high
  <<: *accuracy
  source: Abstract, Tables 10–12
  claim: After SMOTE, SGD tells tumour from normal tissue with an accuracy of about 99% or more.
  central: true
  unit: accuracy
  published: "0.9973"
  rule: noninferior
  threshold: 0.99
  margin: 0.01
  reading: >-
    The abstract says over 99%, and the mean of its three cancers is 99.73%. Our matrices are not
    the authors', so the mean's interval may fall short of 99% by the claimed error rate, to 98%.
  figure: ""
sgd_over_99:
  <<: &high_part {<<: *high, part_of: sgd_high_accuracy, central: false, reading: ""}
  claim: The mean accuracy of the three cancers is strictly over 99%.
  rule: above
  margin: 0
sgd_high_accuracy_lihc:
  {<<: *high_part, claim: It is about 99% or more in liver cancer., published: "0.9954"}
sgd_high_accuracy_brca:
  {<<: *high_part, claim: It is about 99% or more in breast cancer., published: "0.9966"}
sgd_high_accuracy_coad:
  {<<: *high_part, claim: It is about 99% or more in colon cancer., published: "1.000"}

perceptron_poor: &poor
  <<: *accuracy
  source: Tables 10–12
  claim: After SMOTE, VotedPerceptron is less accurate than the mean classifier.
  published: ""
  rule: below
  figure: ""
ibk_poor:
  <<: *poor
  claim: After SMOTE, IBk is less accurate than the mean classifier.

# Printed scores. Ours stand beside them, but substitute data cannot refute them.
tables10_to_12: &printed
  paper: Yang 2024
  source: Abstract, Tables 10–12
  claim: After SMOTE, SGD reaches the printed scores.
  unit: rows beneath
  rule: parts
  needs: It needs the authors' matrices of RNA-seq, copy number and methylation, which no profile has.
sgd_accuracy_lihc: &score
  <<: *printed
  part_of: tables10_to_12
  source: Table 10
  claim: In liver cancer, SGD after SMOTE has an accuracy of 99.54%.
  unit: accuracy
  published: "0.9954"
  rule: within
  decided_as_published: true
sgd_accuracy_brca:
  <<: *score
  source: Table 11
  claim: In breast cancer, SGD after SMOTE has an accuracy of 99.66%.
  published: "0.9966"
sgd_accuracy_coad:
  <<: *score
  source: Table 12
  claim: In colon cancer, SGD after SMOTE has an accuracy of 100%.
  published: "1.000"
sgd_auc_lihc: &auc
  <<: *score
  source: Abstract
  claim: In liver cancer, SGD after SMOTE has an AUC of at least 0.999.
  unit: AUC
  published: "0.999"
  rule: reaches
  threshold: 0.999
sgd_auc_brca:
  <<: *auc
  claim: In breast cancer, SGD after SMOTE has an AUC of at least 0.999.
sgd_auc_coad:
  <<: *auc
  claim: In colon cancer, SGD after SMOTE has an AUC of 1.000.
  published: "1.000"
  threshold: 0.9995
