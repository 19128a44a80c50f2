# Figures as their authors printed them. None is a result of this project.

paper_a:
  citation: >-
    Uruqi, Viktoratos and Tsadiras. A Novel Framework Leveraging Large Language Models to Enhance
    Cold-Start Advertising Systems. Future Internet 17(8), 360, 2025. doi:10.3390/fi17080360
  # gain: percent of AUC, for a -TR model over its baseline and for the ensemble over its best member.
  results:
    avazu:
      table: Table 3
      rows: 150000
      models:
        difm: {auc: 0.7179, accuracy: 0.8255}
        difm_tr: {auc: 0.7229, accuracy: 0.8256, gain: 0.69}
        dcn_v2: {auc: 0.7192, accuracy: 0.8256}
        dcn_v2_tr: {auc: 0.7224, accuracy: 0.8273, gain: 0.45}
        mmoe: {auc: 0.7188, accuracy: 0.8254}
        mmoe_tr: {auc: 0.7202, accuracy: 0.8283, gain: 0.19}
        fibinet: {auc: 0.7203, accuracy: 0.8271}
        fibinet_tr: {auc: 0.7214, accuracy: 0.8272, gain: 0.15}
        ensemble: {auc: 0.7251, accuracy: 0.8286, gain: 0.3}
    digix:
      table: Table 4
      rows: 200000
      models:
        difm: {auc: 0.6581, accuracy: 0.9497}
        difm_tr: {auc: 0.6808, accuracy: 0.9626, gain: 3.45}
        dcn_v2: {auc: 0.6598, accuracy: 0.9614}
        dcn_v2_tr: {auc: 0.6619, accuracy: 0.9623, gain: 0.33}
        mmoe: {auc: 0.6777, accuracy: 0.9630}
        mmoe_tr: {auc: 0.6870, accuracy: 0.9630, gain: 1.36}
        fibinet: {auc: 0.6087, accuracy: 0.9267}
        fibinet_tr: {auc: 0.6178, accuracy: 0.9462, gain: 1.78}
        ensemble: {auc: 0.6893, accuracy: 0.9684, gain: 0.33}
      ensemble_significantly_beats: [difm, fibinet]  # DeLong, p < 0.05; section 5.1
  readability: {reading_ease: 68.73, grade: 7.57}  # section 5.2
  latency_ms: [200, 500]
  survey:  # sections 4.3 and 5.2; pairs are [treatment, control]
    group_sizes: [23, 23]
    gender:
      counts: {male: [12, 13], female: [11, 10]}
      percent: {male: [54, 58], female: [46, 42]}
      chi2: 0.089
      p: 0.778
    age:
      counts: {18-24: [5, 4], 25-34: [6, 5], 35-44: [5, 6], 45-54: [4, 5], 55+: [3, 3]}
      chi2: 0.542
      p: 0.969
    items_per_construct: 3
    constructs:  # p_below: printed only as a bound
      relevance: {alpha: 0.89, means: [4.15, 3.25], U: 435.0, p: 0.014}
      intention: {alpha: 0.81, means: [4.15, 2.69], U: 542.0, p_below: 0.001}
      explanation: {alpha: 0.87, means: [4.15, 3.23], U: 492.0, p: 0.0017}
      comparative_relevance: {alpha: 0.85, means: [4.00, 2.69], U: 472.0, p: 0.0015}
      message_quality: {alpha: 0.88, means: [4.23, 3.38], U: 548.0, p_below: 0.001}
    factor_percent: {relevance: 92.3, message: 84.6, brand: 61.5, design: 53.8, explanation: 46.2, transparency: 38.4}

paper_b:
  citation: >-
    Ali et al. SELM-CTR: a stacking ensemble deep learning model with SHAP-based analysis for large-scale
    click-through rate prediction, 2026. doi:10.1108/ijicc-04-2026-0403
  dataset: avazu
  rows: 40000000  # given as approximate
  click_rate: 0.17
  experiments:  # from the text; our copy lacks the tables
    under_sampling:
      stack: {accuracy: 0.70, precision: 0.67, auc: 0.76, log_loss: 0.56}
    smote:
      stack: {accuracy: 0.89, precision: 0.97, recall: 0.81, auc: 0.95, log_loss: 0.25}
      deepfm: {recall: 0.76}
    smote_shap:
      stack: {accuracy: 0.89, precision: 0.97, recall: 0.81, auc: 0.95, log_loss: 0.25}
      dnn: {accuracy: 0.89, auc: 0.95}
      gdcn: {accuracy: 0.89, auc: 0.95}
      deepfm: {accuracy: 0.87, auc: 0.93, log_loss: 0.29}
  shap_ranking: [C19, app_id, C21, site_domain, site_category, C18, C14, site_id, app_domain, device_model]
  stack_without: {gdcn: {auc: 0.93, log_loss: 0.30}, dnn: {auc: 0.94}}
  cited_on_avazu:  # as paper B quotes them; it gives no protocol, and a row count for two
    - {model: FNFM with k-means, source: Raphael et al. 2022, accuracy: 0.779}
    - {model: Gradient boosting, source: Toğuç and Kuzu 2020, accuracy: 0.761}
    - {model: Instance weighting, source: Biçici 2023, accuracy: 0.730}
    - {model: ELM, source: Biçici 2024, accuracy: 0.717}
    - {model: Non-tree ensembles, source: Demirel et al. 2023, accuracy: 0.610}
    - {model: DDNNFMFM, source: Shi et al. 2024, accuracy: 0.792, rows: 40000000}
    - {model: GDCN with FDO, source: Wang et al. 2023, accuracy: 0.7905, rows: 40000000}
    - {model: DCNv3, source: Li et al. 2024, auc: 0.797}
    - {model: DUSIN, source: Kim et al. 2021, auc: 0.635}
    - {model: GCN-int, source: Liu et al. 2021, accuracy: 0.786, log_loss: 0.376}
    - {model: I-DeepFM, source: Wang et al. 2024, accuracy: 0.874}
    - {model: ADNN, source: Zeng et al. 2025, accuracy: 0.789}
    - {model: FiBiNET and DCN with mutual information, source: Yilmaz and Aldemir 2024, auc: 0.81}
    - {model: FinalMLP, source: Mao et al. 2023, auc: 0.76}
    - {model: NeSHFS, source: Aksu et al. 2024, auc: 0.74}

bars:
  citation: "Zhu et al. BARS-CTR: Open Benchmarking for Click-Through Rate Prediction. Avazu x4 leaderboard."
  rows: 40428967
  protocol: random 8:1:1 split
  auc: {DeepFM: 0.7930, DCN-V2: 0.7931, FiBiNET: 0.7953, best: 0.8003}
