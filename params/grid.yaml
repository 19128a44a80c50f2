# Notebook 03 at greater length: ctr-study run grid --only 03
profile: paper
samples: 3
# FiBiNET is by far the slowest. `paper` has it in a grid of one sample.
models: [dcn_v2, difm, mmoe]
stopping_models: [dcn_v2, difm, mmoe]
curve_models: [dcn_v2, difm, mmoe]
curve_rows: [20000, 60000, 200000, 630000]
