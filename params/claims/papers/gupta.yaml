paper: Gupta 2022
claimed: >-
  Adam and AdaGrad train a network to identify five cancers from RNA-seq, while SGD, RMSProp and
  large learning rates do not.
conclusions:
  sgd_worse:
    holds: on unscaled inputs, Adam and AdaGrad both beat SGD
    fails: on unscaled inputs, Adam and AdaGrad do not both beat SGD
    undecided: whether Adam and AdaGrad both beat SGD on unscaled inputs is undecided
    sensitive: &sensitive Standardised inputs, or another margin, change at least one of these verdicts.
  rmsprop_worse:
    holds: both beat RMSProp
    fails: they do not both beat RMSProp
    undecided: whether both beat RMSProp is undecided
    sensitive: *sensitive
  large_rates_worse:
    holds: on those inputs, each of Adam's four smaller learning rates beats the two largest
    fails: on those inputs, not all of Adam's four smaller learning rates beat the two largest
    undecided: whether all four smaller learning rates beat the two largest is undecided
    sensitive: *sensitive
other_findings:
  sgd_fails:
    holds: on unscaled inputs, most runs of SGD end by predicting one class, as the paper's did
    fails: on unscaled inputs, most runs of SGD do not end by predicting one class
    undecided: whether most runs of SGD end by predicting one class is undecided
    sensitive: Standardising the inputs changes that verdict.
caveat: The paper does not describe its network, so ours is a reconstruction.
deviations:
  - topic: Tumours
    paper: The UCI set, with 801 tumours of five cancers and 20,531 genes
    ours: Another draw of 801 TCGA tumours, with the same cancers, class sizes and genes
    direction: Little effect is likely, but the printed accuracy of 68.7% cannot be tested
    profiles: [open]
  - topic: Tumours
    paper: The UCI set, with 801 tumours of five cancers and 20,531 genes
    ours: Breast cancer subtypes, with fewer genes
    direction: Lower accuracy, and probably fewer networks that predict one class
    profiles: [starter, smoke]
  - topic: Network
    paper: Not described
    ours: One hidden layer of ReLU units, Glorot initialisation and batches of 32
    direction: Unknown; another network may fail at other settings
  - topic: Scaling
    paper: Not mentioned in the experiment; Table 1 calls it unnecessary, and section 7 a usual step
    ours: None for the verdicts; standardised inputs are a variant
    direction: Standardising is likely to shrink or remove the differences between settings; see the variants
  - topic: Default learning rates
    paper: Not given
    ours: Those of current Keras, 0.01 for SGD and 0.001 for the others
    direction: Older Keras started AdaGrad at 0.01, at which it would probably fail more often
  - topic: Decay
    paper: Neither the formula nor the initial rate is given
    ours: Keras's time-based decay, from 0.01, the largest rate that the paper found to work
    direction: From a smaller rate, fewer networks would probably fail, whatever the decay
  - topic: Split
    paper: Not given; its accuracies imply a quarter for testing, without stratification
    ours: A stratified quarter for testing
    direction: Predicting one class scores the largest class's share of the cohort, not 43.8%
  - topic: Repetition
    paper: One run of each setting is shown
    ours: Several seeds, each with its own split and initial weights
    direction: A result that depends on the seed appears as a mixture of successes and failures
difficulties:
  - The paper gives no layers, activation, epochs, batch size or split.
  - Its text gives no accuracy for the best settings, so no printed difference can be compared with ours.
  - Its recurring accuracies, 35.3% and 43.8%, had to be identified as those of predicting one class.
  - On unscaled inputs, one setting can succeed or fail with the seed, so comparisons need many runs.
