# banupriya_table3.csv and banupriya_table4.csv hold the two tables, with the digits as printed.
# The percentages in the first are those of Fig. 3, as section 4.1 quotes them.
table3: &table
  unit: rows beneath
  paper: Banupriya 2025
  source: Section 4.1, Table 3
  claim: Table 3's intervals follow from its counts, and its counts agree with Table 4's.
  rule: parts
  figure: tables/table3_printed_against_computed.csv
wilson_intervals: &table3
  part_of: table3
  unit: printed numbers that agree
  paper: Banupriya 2025
  source: Section 4.1, Table 3
  claim: All 16 limits in Table 3 are those of 95% intervals on its counts.
  published: "16"
  rule: matches
  figure: tables/table3_printed_against_computed.csv
# Table 3's receptor totals are those of the deceased, whom Table 4 also counts.
negative_er: &count
  <<: *table3
  unit: patients
  claim: Of the deceased, 254 are ER-negative.
  published: "254"
  figure: tables/table3_intervals.csv
negative_er_ihc:
  <<: *count
  claim: Of the deceased, 258 are ER-negative by IHC.
  published: "258"
negative_her2:
  <<: *count
  claim: Of the deceased, 997 are HER2-negative.
  published: "997"
table4:
  <<: *table
  source: Section 4.1, Table 4
  claim: Table 4's statistics follow from its counts.
  figure: tables/table4_printed_against_computed.csv
patients:
  <<: *table3
  part_of: table4
  source: Section 4.1, Table 4
  claim: All 12 group sizes and means in Table 4 are those of METABRIC's patients.
  published: "12"
  needs: The open profile has the full clinical table.
  figure: tables/table4_both_sources.csv
group_intervals: &printed
  <<: *table3
  part_of: table4
  source: Section 4.1, Table 4
  claim: All 18 standard errors and limits in Table 4 follow from its group sizes and means.
  published: "18"
  figure: tables/table4_printed_against_computed.csv
fisher_two_sided_er:
  <<: *printed
  unit: p-value
  claim: Fisher's two-sided p-value for ER status and vital status is 0.0220.
  published: "0.0220"
fisher_two_sided_er_ihc:
  <<: *printed
  unit: p-value
  claim: Fisher's two-sided p-value for ER by IHC and vital status is 0.0322.
  published: "0.0322"
fisher_two_sided_her2:
  <<: *printed
  unit: p-value
  claim: Fisher's two-sided p-value for HER2 status and vital status is 0.0484.
  published: "0.0484"
r_squared_er:
  <<: *printed
  unit: R²
  claim: ER status explains 78.90% of the variance in vital status.
  published: "0.7890"
r_squared_er_ihc:
  <<: *printed
  unit: R²
  claim: ER by IHC explains 61.34% of the variance in vital status.
  published: "0.6134"
r_squared_her2:
  <<: *printed
  unit: R²
  claim: HER2 status explains 49.75% of the variance in vital status.
  published: "0.4975"
f_ratio_er:
  <<: *printed
  unit: F
  claim: The F ratio for ER status is 1.5631.
  published: "1.5631"
f_ratio_er_ihc:
  <<: *printed
  unit: F
  claim: The F ratio for ER by IHC is 1.9934.
  published: "1.9934"
f_ratio_her2:
  <<: *printed
  unit: F
  claim: The F ratio for HER2 status is 2.9223.
  published: "2.9223"
rmse_er:
  <<: *printed
  unit: root mean square error
  claim: The root mean square error for ER status is 0.049401.
  published: "0.049401"
f_exceeds_critical:
  unit: F minus its critical value at 5%
  paper: Banupriya 2025
  source: Section 4.1
  claim: The F ratio for ER status, 1.5631, exceeds the critical value.
  rule: above
  changed: The first rules had no such row, and it was added after the F ratio was recomputed.
  figure: tables/table4_printed_against_computed.csv
association_er: &association
  unit: p-value
  paper: Banupriya 2025
  source: Section 4.1
  claim: ER status is significantly associated with overall survival status (living or deceased).
  published: "0.0220"
  rule: below
  threshold: 0.05
  reading: >-
    The paper's evidence is Fisher's two-sided test of the living against the deceased, so that
    test decides. Our tests of survival times are variants, and no p-value is adjusted for
    multiple testing.
  changed: The first rule was decided by our Cox test on two periods, and this one by Fisher's test.
  needs: The open profile has this receptor with survival times.
  figure: figures/kaplan_meier_overall.png
association_er_ihc:
  <<: *association
  claim: ER by IHC is significantly associated with overall survival status (living or deceased).
  published: "0.0322"
association_her2:
  <<: *association
  claim: HER2 status is significantly associated with overall survival status (living or deceased).
  published: "0.0484"
