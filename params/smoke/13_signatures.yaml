random_sizes: [10]
sets_per_size: 5
shuffles: 2
set_count: 19
