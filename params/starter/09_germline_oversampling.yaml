variant_tables: [starter/variants]
max_variants: 1200
imbalance: 1.6
trees: 20
search_trees: 4
epochs: 150  # with 50, the unbalanced network on all features predicts one class
variant_file: null
case_file: null
control_file: null
label_column: true_label
case_labels: [1]
control_labels: []
gene_column: null
ignore_columns: []
max_missing: 0.8
complete_rows: false
resamplers: [adasyn, smote_enn, borderline_smote]
features: 10
hidden: [64, 32, 16]
dropout: [0.6, 0.7, 0.8]
batch_size: 32
folds: 3
seed: 0
