# Directions are paired differences in accuracy. Each `published` value is computed from
# 07_hybrid_omniseq.csv, which holds the paper's Tables 5 to 10.
forecast_gain:
  <<: &direction
    paper: Banupriya 2025
    unit: difference in accuracy
    rule: above
    requires: {variance: 0.75, "inputs[-1]": both}
    reading: >-
      The inputs are gene expression with clinical data, as in Table 11. The classifiers receive
      only the forecast, since section 3.1.3 says that they use the network's predictions as their
      inputs; giving them the components too is our variant.
    needs: The open profile has all three receptors.
  central: true
  source: Table 10, Fig. 11
  claim: The network's forecast raises the five classifiers' mean accuracy over the receptors.
  published: "0.032"
  changed: >-
    The first rules tested each receptor separately, and did not compare our interval with the
    printed gain.
  figure: figures/fig11_forecast.png
forecast_er: &forecast
  <<: *direction
  part_of: forecast_gain
  source: Table 10, Fig. 11
  claim: The forecast raises the five classifiers' mean accuracy for ER.
  published: "0.033"
  changed: &printed_effect >-
    Unlike the first rule, this one also counts against the claim an interval that includes zero
    and excludes the printed effect.
  figure: figures/fig11_forecast.png
forecast_er_ihc:
  <<: *forecast
  claim: The forecast raises the five classifiers' mean accuracy for ER by IHC.
  published: "0.033"
forecast_her2:
  <<: *forecast
  claim: The forecast raises the five classifiers' mean accuracy for HER2.
  published: "0.030"

# Tables 5 to 9 describe one set of predictions, so they are one claim. Our intervals allow for the
# sampling error of the paper's test set as well as of ours, so 95% of the scores should lie in them.
printed_scores:
  <<: &printed
    paper: Banupriya 2025
    decided_as_published: true
    requires: {variance: 0.75}
    reading: >-
      The paper does not list its inputs, so we use every column of its own clinical table, on the
      complete cases and in its order of steps. Our gene expression is an extract, which cannot
      decide a printed number, so inputs with genes are variants.
    changed: >-
      The first rules tested twelve scores separately, whereas this one tests whole tables as
      published, on inputs that were chosen after their scores were known.
    needs: The open profile has the paper's clinical table.
    unit: share of the printed scores that lie in our intervals
    rule: reaches
    threshold: 0.95
    figure: tables/printed_inside.csv
  central: true
  source: Abstract, Tables 5 to 9
  claim: >-
    With the forecast, the five classifiers reach the recalls, F1 scores, precisions, AUCs and
    accuracies in Tables 5 to 9.
accuracy_lr_er: &accuracy
  <<: *printed
  part_of: printed_scores
  unit: accuracy
  source: Table 9, Fig. 7
  claim: With the forecast, logistic regression predicts ER with this accuracy.
  published: "0.9451"
  rule: within
  changed: >-
    Unlike the first rule, this one is decided as published, on inputs that were chosen after
    their scores were known.
  figure: tables/printed_accuracy.csv
accuracy_lr_er_ihc:
  <<: *accuracy
  claim: With the forecast, logistic regression predicts ER by IHC with this accuracy.
  published: "0.9633"
accuracy_lr_her2:
  <<: *accuracy
  claim: With the forecast, logistic regression predicts HER2 with this accuracy.
  published: "0.923"
accuracy_rf_er: &forest_accuracy
  <<: *accuracy
  claim: With the forecast, a random forest predicts ER with this accuracy.
  published: "0.9377"
  figure: tables/printed_inside.csv
accuracy_rf_er_ihc:
  <<: *forest_accuracy
  claim: With the forecast, a random forest predicts ER by IHC with this accuracy.
  published: "0.9523"
accuracy_rf_her2:
  <<: *forest_accuracy
  claim: With the forecast, a random forest predicts HER2 with this accuracy.
  published: "0.9304"
# Each printed AUC is within 0.006 of the mean of the two printed recalls, which is the AUC of
# predicted classes. It is therefore compared with that, and not with the AUC of probabilities.
auc_lr_er: &auc
  <<: *forest_accuracy
  unit: AUC of predicted classes
  source: Table 8
  claim: With the forecast, logistic regression predicts ER with this AUC.
  published: "0.9269"
auc_lr_er_ihc:
  <<: *auc
  claim: With the forecast, logistic regression predicts ER by IHC with this AUC.
  published: "0.9448"
auc_lr_her2:
  <<: *auc
  claim: With the forecast, logistic regression predicts HER2 with this AUC.
  published: "0.8181"
auc_rf_er:
  <<: *auc
  claim: With the forecast, a random forest predicts ER with this AUC.
  published: "0.9221"
auc_rf_er_ihc:
  <<: *auc
  claim: With the forecast, a random forest predicts ER by IHC with this AUC.
  published: "0.9324"
auc_rf_her2:
  <<: *auc
  claim: With the forecast, a random forest predicts HER2 with this AUC.
  published: "0.8419"

lr_and_rf_lead:
  <<: &lead
    <<: *direction
    source: Abstract, Table 9
    changed: *printed_effect
    figure: figures/fig7_accuracy.png
  central: true
  claim: >-
    With the forecast, logistic regression and the random forest are more accurate on average than
    the other three classifiers.
  published: "0.028"
lr_leads:
  <<: *lead
  part_of: lr_and_rf_lead
  claim: Logistic regression is more accurate than the mean of those three classifiers.
  published: "0.030"
  changed: &named_member The first rules tested only the mean of the two leading classifiers.
rf_leads:
  <<: *lead
  part_of: lr_and_rf_lead
  claim: The random forest is more accurate than the mean of those three classifiers.
  published: "0.026"
  changed: *named_member
lr_and_rf_beat_vote:
  <<: &unquantified
    <<: *lead
    margin: 0.03  # The paper prints no size for these effects. This is its gain from the forecast.
    changed: Unlike the first rule, this one has a margin below which an effect is immaterial.
  source: Abstract
  claim: >-
    With the forecast, logistic regression and the random forest are more accurate on average than
    the majority vote.

table10:
  <<: *printed
  source: Table 10
  claim: Without the forecast, the five classifiers have the accuracies in Table 10.

# `published` is logistic regression's accuracy in Table 9, minus the larger class's share in Table 4.
informative_er: &informative
  <<: *direction
  source: Table 9, Fig. 7
  claim: The hybrid with logistic regression is more accurate for ER than the majority rate.
  published: "0.184"
  changed: *printed_effect
  figure: figures/inputs.png
informative_er_ihc:
  <<: *informative
  claim: The hybrid with logistic regression is more accurate for ER by IHC than the majority rate.
  published: "0.190"
informative_her2:
  <<: *informative
  claim: The hybrid with logistic regression is more accurate for HER2 than the majority rate.
  published: "0.048"

bc_vm_helps: &ablation
  <<: *unquantified
  source: Section 4.4
  claim: The filter by variance and mutual information (BC-VM) raises the hybrid's mean accuracy.
  needs: The open profile has more features than this stage keeps.
  figure: figures/ablation.png
bc_msa_helps:
  <<: *ablation
  claim: Floating selection with the truncated SVD (BC-MSA) raises the hybrid's mean accuracy.
lr_fastest:
  <<: *direction
  unit: lead over the next fastest classifier, in milliseconds
  source: Section 4.3, Fig. 10
  claim: Logistic regression is the fastest of the five classifiers.
  published: "2"
  margin: 12  # The paper's five times span this much, on hardware that it does not name.
  more: folds
  reading: We compare the classifiers' own times in each fold, since they share the earlier stages.
  changed: >-
    Unlike the first rule, this one compares logistic regression with the fastest other classifier
    of each fold, and our interval with the printed lead.
  figure: figures/fig10_time.png
parameters:
  unit: parameters
  paper: Banupriya 2025
  source: Table 1
  claim: With 11 inputs, the network has 4,111 parameters.
  published: "4111"
  rule: matches
  figure: tables/table1_network.csv
