# Every claim is decided on raw inputs, and standardised inputs are a variant. A difference in test
# accuracy is paired by seed. The text prints no accuracy for the best settings, so no difference
# has a printed value.
sgd_worse:
  <<: &comparison
    <<: &claim
      paper: Gupta 2022
      more: seeds
      confirmatory_on: [open-origin/rnaseq]
      needs: The open profile has the paper's five cancers and 20,531 genes.
      source: Section 6.2, Fig. 8
      figure: figures/fig8_optimizers.png
    unit: difference in accuracy
    published: best against 43.8%
    rule: above
    margin: 0.03
    reading: >-
      Inputs are not standardised, since section 6 mentions no scaling and Table 1 says that deep
      learning needs none. Every named setting must win, so the estimate is the smallest difference.
      Its limits are the lowest of the settings' limits, with no correction for their number.
    changed: The first rule averaged the named settings and had no margin; this one tests each.
  claim: Adam and AdaGrad classify better than SGD.
  central: true
sgd_worse_adam:
  <<: *comparison
  part_of: sgd_worse
  claim: Adam classifies better than SGD.
sgd_worse_adagrad:
  <<: *comparison
  part_of: sgd_worse
  claim: AdaGrad classifies better than SGD.
rmsprop_worse:
  <<: *comparison
  claim: Adam and AdaGrad classify better than RMSProp.
  central: true
rmsprop_worse_adam:
  <<: *comparison
  part_of: rmsprop_worse
  claim: Adam classifies better than RMSProp.
rmsprop_worse_adagrad:
  <<: *comparison
  part_of: rmsprop_worse
  claim: AdaGrad classifies better than RMSProp.
sgd_fails: &collapse
  <<: *claim
  claim: With SGD, the network ends by predicting one class.
  unit: fraction of seeds that end by predicting one class
  published: 35.3% in training and 43.8% in testing
  rule: above
  threshold: 0.5
  reading: >-
    The printed accuracies are those of always predicting the largest class. The paper shows one
    run, so we ask whether most runs on raw inputs predict one class for at least 99% of the
    training samples.
  changed: >-
    The first rule asked for a mean accuracy within 0.03 of the majority class's; this one asks
    whether most runs predict one class.
rmsprop_fails:
  <<: *collapse
  claim: With RMSProp, the network ends by predicting one class.

large_rates_worse:
  <<: &rate_comparison
    <<: *comparison
    source: Section 6.3, Fig. 9
    figure: figures/fig9_learning_rates.png
  claim: Adam classifies better at rates from 0.01 to 0.00001 than at 1 and 0.1.
  central: true
large_rates_worse_0_01:
  <<: *rate_comparison
  part_of: large_rates_worse
  claim: Adam classifies better at a rate of 0.01 than at 1 and 0.1.
large_rates_worse_0_001:
  <<: *rate_comparison
  part_of: large_rates_worse
  claim: Adam classifies better at a rate of 0.001 than at 1 and 0.1.
large_rates_worse_0_0001:
  <<: *rate_comparison
  part_of: large_rates_worse
  claim: Adam classifies better at a rate of 0.0001 than at 1 and 0.1.
large_rates_worse_0_00001:
  <<: *rate_comparison
  part_of: large_rates_worse
  claim: Adam classifies better at a rate of 0.00001 than at 1 and 0.1.
large_rates_fail: &rate_collapse
  <<: *collapse
  source: Section 6.3, Fig. 9
  figure: figures/fig9_learning_rates.png
  published: 35% in training and 43.8% in testing
  claim: At rates of 1 and 0.1, Adam ends by predicting one class.
large_rates_fail_1:
  <<: *rate_collapse
  part_of: large_rates_fail
  claim: At a rate of 1, Adam ends by predicting one class.
large_rates_fail_0_1:
  <<: *rate_collapse
  part_of: large_rates_fail
  claim: At a rate of 0.1, Adam ends by predicting one class.
highest_good_rate: &as_good
  <<: *rate_comparison
  claim: Adam classifies as well at a rate of 0.01 as at 0.001.
  published: both among the best
  rule: noninferior
  reading: >-
    The paper names four rates as the best. On raw inputs, each may be at most 0.03 less accurate
    than Adam's default rate, 0.001, which is one of the four.
  changed: The first rule was two-sided; under this one, a higher accuracy also supports the claim.
second_lowest_good_rate:
  <<: *as_good
  claim: Adam classifies as well at a rate of 0.0001 as at 0.001.
  changed: This row was added after a run on a smaller cohort.
lowest_good_rate:
  <<: *as_good
  claim: Adam classifies as well at a rate of 0.00001 as at 0.001.

middle_decay_worse: &decay_comparison
  <<: *comparison
  source: Section 6.4, Fig. 10
  figure: figures/fig10_decays.png
  claim: Decays of 0.1 and 0.001 classify better than a decay of 0.01.
middle_decay_worse_0_1:
  <<: *decay_comparison
  part_of: middle_decay_worse
  claim: A decay of 0.1 classifies better than a decay of 0.01.
middle_decay_worse_0_001:
  <<: *decay_comparison
  part_of: middle_decay_worse
  claim: A decay of 0.001 classifies better than a decay of 0.01.
middle_decay_fails:
  <<: *collapse
  source: Section 6.4, Fig. 10
  figure: figures/fig10_decays.png
  claim: With a decay of 0.01, Adam ends by predicting one class.
  changed: This row was added after a run on a smaller cohort.
smallest_decay_worse: &smallest_decay
  <<: *decay_comparison
  claim: Decays of 0.1 and 0.001 classify better than a decay of 0.0001.
  published: best against 68.7%
smallest_decay_worse_0_1:
  <<: *smallest_decay
  part_of: smallest_decay_worse
  claim: A decay of 0.1 classifies better than a decay of 0.0001.
smallest_decay_worse_0_001:
  <<: *smallest_decay
  part_of: smallest_decay_worse
  claim: A decay of 0.001 classifies better than a decay of 0.0001.
smallest_decay_score:
  <<: *claim
  source: Section 6.4, Fig. 10
  figure: figures/fig10_decays.png
  claim: A decay of 0.0001 gives a test accuracy of 68.7%.
  unit: accuracy
  published: "0.687"
  rule: within
  decided_as_published: true
  reading: >-
    The printed score is that of one run, so our interval covers 95% of single runs on raw inputs.
  changed: The first rule used the interval of the mean over seeds; this one uses that of one run.
  needs: It needs the paper's own tumours, the UCI set, which the xena profile downloads.
