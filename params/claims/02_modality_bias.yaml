# Each result is a difference between the best classifiers of two modalities, averaged over cancers.
# The best is chosen in each fold: by its test score as published, and by its validation score
# leak-free.
mirna_best: &claim
  unit: difference in balanced accuracy
  paper: Abbasi 2025
  source: Section 3.2, Fig. 3a
  claim: miRNA is the most informative modality (its lead over the closest other).
  published: best in 5 of 12 cancers
  rule: above
  margin: 0.03
  general: true
  reading: >-
    To be the most informative, miRNA must beat each modality that shares at least five cancers with
    it. The interval's upper limit has Bonferroni's correction for their number.
  changed: The first rule used one test set, and this one averages over all shared folds.
  needs: The open profile has 20 cancers.
  figure: figures/fig3a_modalities.png
cnv_over_methylation: &added
  <<: *claim
  source: Abstract
  claim: Copy number classifies better than methylation.
  published: generally higher
  reading: >-
    The abstract ranks copy number above methylation, although section 3.2 and the discussion count
    both among the most informative modalities.
  changed: This row was added after results on most of its matrices were known.
modality_groups:
  <<: *added
  central: true
  claim: RNA-seq, miRNA, copy number and exons classify better than methylation, arrays, mutations and RPPA.
  reading: &groups >-
    The abstract says "generally", so we compare the means of the two groups, over the modalities
    that each cancer has. Each modality of the first group also has its own row.
rnaseq_strong: &strong
  <<: *added
  part_of: modality_groups
  claim: RNA-seq classifies better than the mean of methylation, arrays, mutations and RPPA.
  reading: *groups
mirna_strong:
  <<: *strong
  claim: miRNA classifies better than the mean of methylation, arrays, mutations and RPPA.
cnv_strong:
  <<: *strong
  claim: Copy number classifies better than the mean of methylation, arrays, mutations and RPPA.
exon_strong:
  <<: *strong
  claim: Exon expression classifies better than the mean of methylation, arrays, mutations and RPPA.
  needs: The xena profile has exon expression.
mutation_weak: &weak
  <<: *claim
  claim: Mutations classify worse than the other modalities.
  published: often the lowest
  rule: below
  reading: The paper compares each modality's best classifier. We compare with the mean of the others.
rppa_weak: &rppa
  <<: *weak
  claim: RPPA classifies worse than miRNA, RNA-seq, exon expression, methylation and copy number.
  published: lower
  reading: >-
    The paper says "often", so we compare with the mean of these modalities. Each of them also has
    its own row.
  changed: >-
    The first rule used one test set, and an earlier one also required RPPA to be below the weakest
    of these modalities.
rppa_below_mirna:
  <<: *rppa
  part_of: rppa_weak
  claim: RPPA classifies worse than miRNA.
rppa_below_rnaseq:
  <<: *rppa
  part_of: rppa_weak
  claim: RPPA classifies worse than RNA-seq.
rppa_below_exon:
  <<: *rppa
  part_of: rppa_weak
  claim: RPPA classifies worse than exon expression.
  needs: The xena profile has exon expression.
rppa_below_methylation:
  <<: *rppa
  part_of: rppa_weak
  claim: RPPA classifies worse than methylation.
rppa_below_cnv:
  <<: *rppa
  part_of: rppa_weak
  claim: RPPA classifies worse than copy number.
mutation_skewed: &skew
  <<: *claim
  unit: difference in the gap between precision and recall
  source: Section 3.2, Fig. 3b
  claim: Precision and recall lie further apart on mutations than on miRNA, RNA-seq, exons and copy number.
  published: up to 0.23
  reading: As in Fig. 3b, the gap is that of the classifier with the best balanced accuracy.
  figure: figures/fig3b_precision_recall_gap.png
rppa_skewed:
  <<: *skew
  claim: Precision and recall lie further apart on RPPA than on miRNA, RNA-seq, exons and copy number.
  published: up to 0.12
