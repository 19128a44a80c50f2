# conda-forge's torch has CUDA only where there is a GPU, and on macOS it brings the OpenMP that xgboost needs.
# pip installs the rest, at the versions in constraints.txt.
name: ctr-study
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch=2.13.0
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
      - google-genai
      - jupyterlab
      - matplotlib
      - nbval
      - numpy
      - pandas
      - papermill
      - scikit-learn
      - seaborn
      - shap
      - textstat
      - torch
      - xgboost; sys_platform == "darwin"
      - xgboost-cpu; sys_platform != "darwin"
