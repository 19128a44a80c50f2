"""Which parameters each notebook reads. Its first cell and its entry in the manifest list just these."""

from ctr_helpers.study.params import Params
from ctr_helpers.study.params.reranking import Reranking
from ctr_helpers.study.params.stacking import Stacking
from ctr_helpers.study.params.user_study import UserStudy

LOGS = ["datasets", "source", "log", "data", "sample_rows", "rows", "seed"]
SPLIT = ["features", "test_share", "valid_share"]
FITTING = ["device", "precision", "workers", "cluster", "keep_models"]
NETWORKS = [
    *["embedding_dim", "batch_size", "max_epochs", "patience", "learning_rate", "hidden", "dropout"],
    *["l2", "averaging", "hide_rate", "min_count", "merge_rows"],
    *["tuned", "search", "trials"],
]
PAPER_A = [*LOGS, *SPLIT, "models", "seeds", "resamples", "recipe", *NETWORKS, *FITTING]
TRIALS = ["ablation_seeds", "samples", "stopping_models", "curve_models", "curve_rows", "classical_rows"]
READ = {
    "01_data_prep": [*LOGS, *SPLIT],
    "02_baselines": [*PAPER_A, "classical_rows"],
    "03_transformer_variants": [*PAPER_A, *TRIALS],
    "04_ensemble": [
        *PAPER_A,
        "ablation_seeds",
        "classical_rows",
        "feature_sets",
        "auto_rows",
        "auto_folds",
        "cold_start_rows",
        "cold_start_training",
    ],
    "05_shap_stacking": [*LOGS, *Stacking.model_fields, "resamples", "recipe", *NETWORKS, *FITTING],
    "06_llm_reranking": ["data", "seed", *Reranking.model_fields, "device", "workers", "cluster"],
    "07_user_study": ["seed", *UserStudy.model_fields],
}


def read_by(notebook: str) -> list[str]:
    """A notebook of your own may read any."""
    return ["profile", *READ[notebook], "out"] if notebook in READ else list(Params.model_fields)
