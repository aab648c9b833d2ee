expression_tables: []
clinical_tables: []
signature_tables: []
example_cohort: starter/BRCA/rnaseq_log
example_classes: [LumA, LumB]
# Examples from the genes that the starter data has. They are not published signatures.
example_lists:
  proliferation: [CDK1, CDK2, CCNE1, CDC25A, CHEK1, E2F1, E2F2, E2F8]
  mitosis: [AURKA, CCNB1, MYBL2]
  basal keratins: [KRT5, KRT6B, KRT14, KRT15, KRT17, KRT23]
  oestrogen response: [ESR1, PGR, BCL2, SCUBE2, STC2, SLC39A6]
# The weights of Filipits et al. (2011), as in genefu. The starter data lacks some of the genes.
example_weights:
  EndoPredict: {BIRC5: 0.41, RBBP8: -0.35, UBE2C: 0.39, IL6ST: -0.31, AZGP1: -0.26, DHCR7: 0.39,
    MGP: -0.18, STC2: -0.15}
proliferation_list: proliferation
example_list: basal keratins
random_sizes: [3, 10, 30, 100]
sets_per_size: 25
set_count: 500
shuffles: 20
seed: 0
