# The same study on the whole Kaggle files: ctr-study run full --data DIR
profile: full
datasets: [avazu, digix]
source: kaggle
workers: 1  # one fit at a time, on all cores: each holds its own copy of the rows
keep_models: false  # each may take half a gigabyte

recipe: paper
l2: 0  # under our recipe too: its penalty was chosen on small samples
seeds: 5
ablation_seeds: 2
resamples: 100
embedding_dim: 32
batch_size: 2086
max_epochs: 20

# Steps that cannot take 40M rows sample this many, and say so.
classical_rows: 4000000
auto_rows: 2000000
stack_rows: 500000
order_rows: 100000

writer: local
rating_judge: HuggingFaceTB/SmolLM2-1.7B-Instruct
headline_tests: true
headline_judge: HuggingFaceTB/SmolLM2-360M-Instruct

tuned:
  default:
    dnn: {embedding_dim: 16}
    deepfm: {embedding_dim: 16}
    gdcn: {embedding_dim: 16}

cold_start_training: 2000000
