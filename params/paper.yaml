# The papers' settings, on the public samples of Avazu and DigiX.
profile: paper
datasets: [avazu, digix]
sample_rows: {avazu: 150000, digix: 200000}  # a smaller log is used whole

recipe: paper
seeds: 3
ablation_seeds: 1
embedding_dim: 32
batch_size: 2086
max_epochs: 20
cold_start_rows: 700000  # all of the DigiX sample, so that held-out ids have rows to reveal
cold_start_training: 80000

# Eighteen stacks compare the orders of SMOTE. GDCN would take three quarters of their time.
order_models: [dnn, deepfm]
order_folds: 2
random_draws: 2

writer: local
rating_judge: HuggingFaceTB/SmolLM2-1.7B-Instruct
headline_tests: true
headline_judge: HuggingFaceTB/SmolLM2-360M-Instruct

tuned:
  default:  # paper B gives no width or batch size, so these are ours
    dnn: {embedding_dim: 16, batch_size: 512}
    deepfm: {embedding_dim: 16, batch_size: 512}
    gdcn: {embedding_dim: 16, batch_size: 512}
  # Chosen on validation rows by `--set search=tpe --set recipe=ours`, in six trials each.
  avazu:
    dcn_v2: {hidden: [128, 128, 128, 128], dropout: 0.2}
    difm: {hidden: [400, 400, 400], dropout: 0.1}
    fibinet: {hidden: [400, 400], dropout: 0.1}
    mmoe: {hidden: [256, 256], dropout: 0.2}
    dnn: {hidden: [128, 128, 128, 128], dropout: 0.2}
    deepfm: {hidden: [128, 128, 128], dropout: 0.2}
    gdcn: {hidden: [128, 128], dropout: 0.3}
  digix:
    dcn_v2: {hidden: [400, 400], dropout: 0.1}
    difm: {hidden: [400, 400], dropout: 0.1}
    fibinet: {hidden: [400, 400], dropout: 0.1}
    mmoe: {hidden: [128, 128, 128, 128], dropout: 0.2}
