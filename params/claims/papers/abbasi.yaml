paper: Abbasi 2025
claimed: >-
  RNA-seq, miRNA, copy number and exons classify subtypes best, the SVM is the best classifier on
  average, and deep learning wins most cancers.
conclusions:
  modality_groups:
    holds: as a group, its favoured modalities do classify better than the others
    fails: we do not find its favoured modalities better than the others on average
    undecided: whether its favoured modalities classify better is undecided
    sensitive: The verdict on the modalities changes with the analysis.
  svm_first:
    holds: the SVM is the best classical classifier
    fails: we do not find the SVM's lead over the other classical classifiers
    undecided: whether the SVM ranks first is undecided
    sensitive: The verdict on the SVM changes with the classifiers' settings.
  dl_wins_most:
    holds: the best of our narrow networks beats the best classical classifier on average
    fails: the best of our narrow networks has no material advantage over the best classical classifier
    undecided: neither our narrow networks nor the classical classifiers are clearly ahead
    sensitive: The verdict on deep learning changes with the models or the analysis.
other_findings:
  cnv_over_methylation:
    holds: copy number classifies better than methylation, as the paper reports
    fails: copy number, one of its favoured modalities, does not classify better than methylation here
    undecided: whether copy number classifies better than methylation is undecided
    sensitive: That verdict changes with the analysis.
  mirna_best:
    holds: the most informative modality is miRNA, as the paper reports
    fails: the most informative modality here is not miRNA
    undecided: whether miRNA is the most informative modality is undecided
    sensitive: That verdict changes with the analysis.
  mutation_weak:
    holds: mutations classify worse than the other modalities, as the paper reports
    fails: we do not find that mutations classify worse than the other modalities
    undecided: whether mutations classify worse than the other modalities is undecided
    sensitive: That verdict changes with the analysis.
  weak_densenets:
    holds: in their textbook form, the DenseNets trail the other networks, as the paper reports
    fails: not every textbook DenseNet trails the other networks
    undecided: whether every textbook DenseNet trails the other networks is undecided
    sensitive: That verdict changes with our adapted networks, which ran on fewer matrices, or with the margin.
  dl_features:
    holds: the networks gain on the classical classifiers with more genes, as the paper reports, so a feature filter works against them
    fails: we find no material gain of the networks on the classical classifiers with more genes
    undecided: whether the networks gain on the classical classifiers with more genes is undecided
    sensitive: That verdict changes with the analysis or the margin.
  dl_samples:
    holds: the networks gain on the classical classifiers with more patients, as the paper reports
    fails: at these cohort sizes, the networks do not gain on the classical classifiers with more patients
    undecided: whether the networks gain on the classical classifiers with more patients is undecided
    sensitive: That verdict changes with the analysis or the margin.
caveat: The paper's network sizes are in a supplement that we do not have.
deviations:
  - topic: Matrices
    paper: 153 matrices from UCSC Xena, in 8 modalities
    ours: Public mirrors of the same TCGA cohorts, with no exon expression and few arrays
    direction: Directions can be tested, but not printed scores.
    profiles: [open]
  - topic: Matrices
    paper: 153 matrices of 20 cancers
    ours: Packaged extracts of two cancers
    direction: Too few cancers to decide a claim about cancers in general.
    profiles: [starter, smoke]
  - topic: Methylation
    paper: The 27k and 450k arrays, filtered in a way that the supplement describes
    ours: A panel of several hundred probes
    direction: Probably lowers methylation's scores, which favours the paper's ranking of modalities.
    profiles: [open]
  - topic: Copy number
    paper: GISTIC2's continuous and thresholded values for each gene
    ours: Segment means in 1 Mb bins, and those bins thresholded
    direction: Unknown. Bins can miss focal changes in either form.
    profiles: [open]
  - topic: Centred RNA-seq
    paper: Each gene centred on its mean over all cancers
    ours: Each gene centred on its mean in the cancer
    direction: Little effect, since most classifiers are unchanged by a shift of each gene.
    profiles: [open, starter, smoke]
  - topic: Features
    paper: Every feature, except for methylation
    ours: A variance filter fitted on the training rows; notebook 04 also runs without it
    direction: Lowers scores where the signal is in many genes. The paper expects it to favour classical classifiers.
    profiles: [open, starter, smoke, xena]
  - topic: Network size
    paper: Given in a supplement that we do not have
    ours: The published depths, with narrow layers and a limit on the epochs
    direction: May lower the networks' scores, which works against the claims for deep learning.
    profiles: [open, starter, smoke, xena]
  - topic: Network input
    paper: Not described in the main text
    ours: Convolutional and recurrent networks read the features as 32 windows with shared filters
    direction: Unknown. It affects the ranking of the networks, and not NN or MLP.
  - topic: Boosting
    paper: No tuning, so presumably each library's default rounds and bins
    ours: Fewer rounds and coarser bins
    direction: May lower the boosting classifiers' scores, which favours the networks.
    profiles: [open, starter, smoke]
  - topic: Scaling
    paper: Not described in the main text
    ours: Inputs are standardised for the SVM, logistic regression, KNN, QDA and the networks
    direction: Unknown. It can change the SVM's rank, and makes centred and log RNA-seq more alike.
  - topic: Choice of the best classifier
    paper: By its score on the test samples
    ours: Both that way (as published) and by its score on validation samples (leak-free)
    direction: Leak-free scores are lower.
  - topic: Folds
    paper: One 80/20 split, with five folds in a supplement
    ours: Five folds for the classical classifiers. The networks have one, and 13 of them have five on log RNA-seq
    direction: Narrower intervals. Comparisons use only the folds that both sides ran.
    profiles: [open]
  - topic: Matrices of the networks
    paper: Every matrix
    ours: One for each cancer and modality, and both of BRCA's RPPA and of LUSC's arrays
    direction: >-
      Configurations of copy number and RNA-seq are compared by their best classical classifier.
      Both families have the same matrices wherever they are compared.
    profiles: [open]
  - topic: Size of a data set
    paper: Compares the winners of different data sets
    ours: Changes the features, patients or classes within one matrix
    direction: Removes differences between cancers and modalities that could mimic an effect of size.
difficulties:
  - The code is available only on request, and the networks' sizes are in a supplement that we do not have.
  - The SVM's kernel is not stated, and the choice changes its rank.
  - Current scikit-learn rejects QDA with more features than samples, so we wrote the earlier behaviour ourselves.
  - The counts vary within the paper, such as 153 or 155 matrices, and 11 or 12 cancers won by deep learning.
  - Each cancer's subtypes were derived from particular assays, which favours those in a ranking of modalities.
