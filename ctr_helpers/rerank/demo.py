"""Paper A's ensemble, small and quick, fitted on the simulator."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ctr_helpers.data import simulate
from ctr_helpers.rerank.replies import cache_folder

if TYPE_CHECKING:
    from ctr_helpers.predictor import Predictor

ROWS = 30_000
FEATURES = "age_band interest device_type site_category slot ad_id category"
SETTINGS = {
    "embedding_dim": 16,
    "hidden": (32,),
    "dropout": 0.0,
    "hide_rate": 0.01,
    "batch_size": 512,
    "learning_rate": 0.02,
    "max_epochs": 4,
    "patience": 4,
    "precision": "float32",
}


def _fit() -> "Predictor":
    from ctr_helpers.predictor import fit_log

    return fit_log(
        simulate(ROWS),
        features=FEATURES.split(),
        model="ensemble",
        settings=SETTINGS,
        holdout=False,
    )


def demo_model(cache_dir: Path | None = None) -> "Predictor":
    """A click model of simulated people, for `demo_users` and `demo_ads`. It is fitted once and cached."""
    from ctr_helpers.data import demo_ads
    from ctr_helpers.jobs import fingerprint, library_versions
    from ctr_helpers.predictor import load_model

    folder = cache_folder(cache_dir) / f"demo-model-{fingerprint([_fit, demo_ads(), library_versions()])}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _fit().save(Path(scratch) / "model")
            with suppress(OSError):  # another process got there first
                (Path(scratch) / "model").rename(folder)
    return load_model(folder)
