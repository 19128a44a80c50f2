# The papers' settings, on the public samples of Avazu and DigiX.
profile: paper
datasets: [avazu, digix]
sample_rows: {avazu: 150000, digix: 200000}  # a smaller log is used whole

seeds: 5
ablation_seeds: 2
embedding_dim: 32
batch_size: 2086
max_epochs: 20
l2: 0.003

writer: local

tuned:
  avazu:
    dnn: {embedding_dim: 16, batch_size: 512}
    deepfm: {embedding_dim: 16, batch_size: 512}
    gdcn: {embedding_dim: 16, batch_size: 512}
