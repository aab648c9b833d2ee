# With no files, the notebook runs on its example.
matrix_files: []
labels_file: ""
target: ""
task: ""
group: ""
batch: ""
id_column: ""
samples_in: ""
values: []
exclude_labels: []
ignore: []
keep: []
models: []
resamplers: [none]
folds: 5
seed: 0
