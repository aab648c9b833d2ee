# Each result is the best classifier's balanced accuracy on one configuration minus that on another.
# The best is chosen in each fold: by its test score as published, and by its validation score
# leak-free. A claim with a printed effect needs no margin, since that effect takes its place.
cnv_continuous: &claim
  unit: difference in balanced accuracy
  paper: Abbasi 2025
  source: Section 3.1, Fig. 2
  claim: Continuous copy number classifies better than thresholded copy number.
  published: "0.056"
  rule: above
  general: true
  reading: >-
    The paper compares each configuration's best classifier. So do we, in every fold, among the
    classifiers that ran that fold on both configurations. Complement naive Bayes competes only on a
    configuration without negative values.
  changed: The first rule used one test set, and this one averages over all shared folds.
  needs: The open profile has both configurations for 20 cancers.
  figure: figures/configuration_differences.png
rnaseq_centred: &near
  <<: *claim
  claim: Mean-centred and log RNA-seq classify almost equally well.
  published: "0.01"
  rule: near
  threshold: 0.03
  changed: ""
  confirmatory_on: ["open/[!A]*/rnaseq_*"]
  needs: The open profile has the three configurations of RNA-seq.
rnaseq_percentile:
  <<: *near
  claim: Percentile and log RNA-seq classify almost equally well.
  published: "0.00"
rppa_unnormalised:
  <<: *claim
  claim: RPPA classifies better than its replicate-based normalisation (RBN).
  published: "0.075"
  needs: The xena profile has RBN for more cancers than breast cancer.
rppa_brca:
  <<: *claim
  claim: In breast cancer, RBN classifies better than RPPA.
  published: "0.05"
  general: false
  needs: It needs each patient's predictions on both matrices, which a run of the open profile makes.
methylation_27k:
  unit: parts
  paper: Abbasi 2025
  source: Abstract, section 3.1
  claim: The 27k methylation array classifies better than the 450k array.
  rule: parts
  needs: &every_probe The paper profile has both arrays, with every probe.
  figure: figures/fig2_configurations.png
methylation_brca: &methylation
  <<: *claim
  part_of: methylation_27k
  claim: In breast cancer, the 27k methylation array classifies better than the 450k array.
  published: "0.118"
  general: false
  full_size: true  # The paper attributes the difference to the number of probes.
  changed: ""
  needs: *every_probe
methylation_luad:
  <<: *methylation
  claim: In lung adenocarcinoma, the 27k methylation array classifies better than the 450k array.
  published: "0.21"
array_gbm: &single
  <<: *claim
  general: false
  claim: In glioblastoma, Agilent's array 07-2 classifies better than its array 07-1.
  published: "0.02"
  changed: ""
  needs: The xena profile has both arrays.
array_lusc:
  <<: *single
  claim: In squamous lung cancer, Affymetrix's U133A classifies better than Agilent's array.
  published: "0.07"
  confirmatory_on: [open/LUSC/array_*]
  needs: It needs each patient's predictions on both arrays, which a run of the open profile makes.
exon_configuration:
  unit: difference in balanced accuracy
  paper: Abbasi 2025
  source: Abstract
  claim: HiSeqV2-exon classifies better than the other configurations of exon expression.
  rule: above
  general: true
  needs: >-
    It needs a second configuration of exon expression. Section 3.1 reports no such comparison, and
    no profile has one.
