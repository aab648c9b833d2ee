table1:
  unit: parts
  paper: Abbasi 2025
  source: Section 2.2, Table 1
  claim: Table 1 describes the publisher's matrices.
  rule: parts
  needs: The xena profile has the publisher's matrices.
  figure: tables/table1_cohorts.csv
matrices: &claim
  part_of: table1
  unit: matrices
  paper: Abbasi 2025
  source: Section 2.2, Table 1
  claim: The benchmark has 153 matrices of at least 70 labelled samples.
  published: "153"
  rule: matches
  needs: The xena profile has the publisher's matrices.
  figure: tables/table1_cohorts.csv
mean_samples:
  <<: *claim
  unit: samples
  claim: A matrix has 328 samples on average.
  published: "328"
brca_imbalance:
  <<: *claim
  part_of: ""
  unit: ratio of class sizes
  source: Section 2.2
  claim: The largest breast cancer subtype is over ten times the size of the smallest.
  published: 566 against 40
  rule: above
  threshold: 10
  needs: It needs a breast cancer matrix whose features were chosen without the labels.
  figure: figures/class_counts.png
dl_win_count:
  unit: cancers
  paper: Abbasi 2025
  source: Abstract, against section 3.6
  claim: The abstract's count of cancers that deep learning wins agrees with the results section.
  published: "12"
  rule: matches
  reading: The abstract says 12 of 20. We count the cancers that section 3.6 lists.
