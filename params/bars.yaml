# The BARS Avazu x4 protocol, for comparison with its leaderboard: ctr-study run bars --only 02 --data DIR
# The split is stratified 8:1:1 like theirs, but from our own seed, so the rows differ.
profile: bars
datasets: [avazu]
source: kaggle
workers: 1
keep_models: false

features: bars  # every raw field, with hour, weekday and weekend; values seen once are unknown
test_share: 0.1
valid_share: 0.1
models: [deepfm, dcn_v2, fibinet]
l2: 0
seeds: 1
samples: 0
ablation_seeds: 1
resamples: 100
embedding_dim: 16
batch_size: 10000
classical_rows: 4000000
auto_rows: 2000000
stack_rows: 500000
