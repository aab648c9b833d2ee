dl_wins_most: &claim
  central: true
  unit: difference in balanced accuracy
  paper: Abbasi 2025
  source: Abstract, section 3.6, Table 5
  claim: Deep learning beats classical learning in most cancers (the best network's mean lead).
  published: 11 of 20 cancers in section 3.6, and 12 in the abstract
  rule: above
  margin: 0.03
  general: true
  reading: >-
    As in Table 5, each cancer's best textbook network meets its best untuned classical classifier,
    on the matrices and folds that all the classifiers ran. We test the mean lead, since 20 cancers cannot tell a 55% share from a half.
  changed: The first rule tested the share of cancers won, with our adapted networks.
  needs: The open profile has 20 cancers.
  figure: figures/family_differences.png
dl_wins_rnaseq: &confirmatory
  <<: *claim
  central: false
  part_of: dl_wins_most
  claim: On log RNA-seq alone, the best network beats the best classical classifier.
  published: ""
  reading: The best of each family is chosen in every fold that both families ran, among its members that ran that fold.
  changed: ""
  confirmatory_on: ["open/[!A]*/rnaseq_log"]
  figure: ""
# The networks' lead at the larger size minus that at the smaller one, on the same matrices.
dl_features: &size
  <<: *confirmatory
  part_of: ""
  unit: change in the lead in balanced accuracy
  source: Abstract, section 3.6
  claim: Deep learning gains on classical learning with more features (the widest filter minus the narrowest).
  published: over 20,000 features
  reading: >-
    The paper names six networks and four classical classifiers, so we compare their means. It
    compares different data sets; we change one size within a matrix, so that nothing else differs.
  needs: The open profile has expression matrices of over 20,000 genes.
  figure: figures/widths.png
dl_samples:
  <<: *size
  claim: Deep learning gains on classical learning with more samples (all training patients minus a subsample).
  published: from 150 samples
  needs: A run of the open profile subsamples the patients of each RNA-seq matrix.
  figure: figures/size_trends.png
dl_classes:
  <<: *size
  claim: Deep learning gains on classical learning with more classes (all subtypes minus two merged groups).
  published: from 6 classes
  unit: change in the lead in balanced accuracy, rescaled so that chance is 0
  reading: >-
    The paper compares different data sets; we merge the subtypes within a matrix, which keeps its
    patients and features but gives each class more patients. The tested cancers have three to seven
    subtypes, and only four have six or more.
  needs: A run of the open profile merges the subtypes of each RNA-seq matrix.
  figure: figures/size_trends.png
