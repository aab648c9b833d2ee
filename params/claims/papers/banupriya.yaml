paper: Banupriya 2025
claimed: >-
  Giving a neural network's forecast to classical classifiers improves their prediction of breast
  cancer receptor status, and logistic regression and the random forest do best, at 92 to 96%.
conclusions:
  forecast_gain:
    holds: in our reconstruction, the network's forecast does raise the classifiers' accuracy
    fails: in our reconstruction, we do not find the reported gain from the network's forecast
    undecided: whether the network's forecast raises accuracy is undecided
    sensitive: Whether the forecast gives any gain depends on which inputs the classifiers receive.
  printed_scores:
    holds: the clinical table matches its printed scores within sampling error, if the columns that restate the target are kept
    fails: our scores do not match its printed ones
    undecided: its printed scores were not tested on its own clinical table
    sensitive: Whether the printed scores are matched depends on which input columns we assume.
  lr_and_rf_lead:
    holds: logistic regression and the random forest do lead the other classifiers
    fails: we do not find the reported lead of logistic regression and the random forest
    undecided: whether logistic regression and the random forest lead is undecided
    sensitive: Which classifiers lead depends on which inputs they receive.
other_findings:
  table4:
    holds: the statistics of Table 4 follow from its counts
    fails: not all of Table 4's statistics follow from its counts
    undecided: whether Table 4's statistics follow from its counts is undecided
  association_er:
    holds: by the paper's own test, ER status is associated with vital status
    fails: by the paper's own test, ER status is not significantly associated with vital status
    undecided: whether ER status is associated with vital status is undecided
    sensitive: &survival_times A test of the survival times gives the opposite answer.
  association_her2:
    holds: by the paper's own test, HER2 status is associated with vital status
    fails: by the paper's own test, HER2 status is not significantly associated with vital status
    undecided: whether HER2 status is associated with vital status is undecided
    sensitive: *survival_times
caveat: The paper does not list its inputs, so these results are for our reconstruction.
deviations:
  - topic: Input columns
    paper: Gene expression with clinical data, not listed.
    ours: >-
      As published, every column. Leak-free, all but those that restate the receptor or follow
      from it (subtypes, treatments and outcomes). Printed scores are decided on the clinical table
      alone, without genes.
    direction: If the paper used fewer columns, our as-published scores are too high.
  - topic: Gene expression
    paper: METABRIC's arrays, with no count of the genes.
    ours: A public extract of 489 genes, with ERBB2 and GATA3 but not ESR1.
    direction: Lowers accuracy for ER, with and without the forecast.
    profiles: [open]
  - topic: Data
    paper: METABRIC, with three receptors.
    ours: An extract with four genes, age and ER by immunohistochemistry only.
    direction: Lowers every score, and leaves feature selection little to do.
    profiles: [starter, smoke]
  - topic: Test set
    paper: One split, whose size is not given.
    ours: Cross-validation. Printed scores are compared on quarters of the complete cases.
    direction: No bias is expected. Our intervals are widened for the paper's smaller test set.
  - topic: Classifiers' inputs
    paper: The network's predictions, without saying whether these are probabilities or classes.
    ours: The network's probability. A variant adds the network's own inputs.
    direction: One input leaves the classifiers little room to differ, and the random forest overfits it.
  - topic: Unstated settings
    paper: No number of epochs, batch size, selection criterion or classifier settings.
    ours: Common defaults, without tuning, and the same with and without the forecast.
    direction: Unknown. Classifiers with worse settings would gain more from the forecast.
  - topic: Test of association with survival
    paper: Fisher's test of the living against the deceased.
    ours: The same test decides. The log-rank test and Cox models are variants.
    direction: Tests of survival times can detect an association that Fisher's test misses.
difficulties:
  - The paper lists neither its input columns nor the size of its test set.
  - Its figures and its two algorithm listings were not in the text that we had.
  - Table 4 prints no counts of deaths, so we recovered them from its group sizes and means.
  - Table 3's receptor rows add up to the deceased patients only, which its caption does not say.
  - Table 8's AUCs match those of predicted classes, not of probabilities.
  - The abstract reports a comparison with a majority vote, but no table gives the vote's scores.
