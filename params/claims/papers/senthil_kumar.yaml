paper: Senthil Kumar 2026
claimed: >-
  A neural network with oversampling and ten selected features tells breast cancer patients'
  germline variants from healthy people's with 98% accuracy.
conclusions:
  printed_test_sets:
    holds: its data is private, and its printed scores fit a test set that it describes
    fails: its data is private, and no test set that it describes fits all of its printed scores
    undecided: its data is private, and it is unclear which test sets gave its printed scores
  hypothesis:
    holds: on public variants, oversampling with feature selection raises balanced accuracy
    fails: on public variants, oversampling with feature selection gives no material gain
    undecided: on public variants, a gain from oversampling with feature selection is undecided
    sensitive: Another baseline or margin changes the verdict on oversampling.
  ten_features:
    holds: on those variants, ten selected features give at least as good an AUC as all of them
    fails: on those variants, ten selected features do worse than all of them
    undecided: whether ten selected features do as well as all on those variants is undecided
    sensitive: The verdict on ten features depends on the margin allowed.
caveat: Without its data, its accuracy in breast cancer cannot be tested.
deviations:
  - topic: Labels
    paper: Whether a variant was found in a Mizo patient or in a healthy person
    ours: Whether a public variant is classified as pathogenic or benign
    direction: Unknown. It is another task, so only the effects of the methods can be compared.
  - topic: Class ratio
    paper: 1,213 cases and 755 controls
    ours: All 684 pathogenic variants and a random 1,094 benign ones, so controls are the larger class
    direction: Small. The ratio is the paper's, and we compare the scores of the larger class.
    profiles: [open, xena, paper]
  - topic: Size
    paper: 1,968 variants and 300 epochs
    ours: Fewer variants and epochs, and small forests
    direction: Lower scores and wider intervals. It shows the method, and does not test the paper.
    profiles: [starter, smoke]
  - topic: Test rows
    paper: A real 30% and a partly synthetic 10%, split by row
    ours: Those ("as published"), and real variants in unseen genes, which decide the verdicts
    direction: Unseen genes and real rows tend to give lower scores.
  - topic: Missing values
    paper: Rows with missing values are removed
    ours: The training median, or an allele frequency of 0
    direction: Unknown. Removing such rows would leave almost no pathogenic ClinVar variants.
  - topic: Network and forest
    paper: The layer widths, learning rate and forest's search are not given
    ours: Layers of 64, 32 and 16 units, a rate of 0.001, and a search over depth and leaf size
    direction: Narrow layers with heavy dropout may underfit, which can favour oversampling.
difficulties:
  - The data is private, and we have no public table of variants labelled by their carriers' disease.
  - The paper tests on two sets, and does not say which gave each score.
  - Its hypothesis compares with a network on all features, for which it prints no score.
  - We read "a batch size of 32,300 epochs" as a batch size of 32 and 300 epochs.
