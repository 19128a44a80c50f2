# Every notebook in minutes, on a simulated log with known click probabilities. No key, no download.
profile: demo
datasets: [simulated]
sample_rows: {simulated: 10000}
workers: 1  # the fits are too short to repay starting processes
side_by_side: true
precision: float32  # nearly the same numbers on every CPU

seeds: 2
ablation_seeds: 1
resamples: 100
embedding_dim: 8
hidden: [32, 16]
batch_size: 512
learning_rate: 0.005
max_epochs: 8
l2: 0
stopping_models: [difm]
curve_models: [difm]
curve_rows: [3000, 10000]
auto_folds: 2

stack_rows: 3000
folds: 2
order_seeds: 1
meta_depths: [2]
meta_learning_rates: [0.15]
random_draws: 1
plot_rows: 500

embedder: tfidf
