"""Us and two peers behind one interface, each through its own public API and with the same architecture.

Where a peer cannot match: torch-rechub's MLP always has BatchNorm, and DeepCTR-Torch's MMOE refuses one task.
"""

import sys
import tempfile
import types
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from ctr_helpers import CTRClassifier
from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.training.examples import Examples

# DeepCTR-Torch asks a package index for its latest version on import.
sys.modules["deepctr_torch.utils"] = types.SimpleNamespace(check_version=lambda version: None)

from deepctr_torch import models as deepctr  # noqa: E402
from deepctr_torch.inputs import SparseFeat  # noqa: E402
from torch_rechub.basic.features import SparseFeature  # noqa: E402
from torch_rechub.models import multi_task, ranking  # noqa: E402
from torch_rechub.trainers import CTRTrainer  # noqa: E402
from torch_rechub.utils.data import DataGenerator  # noqa: E402


@dataclass
class Setup:
    model: str
    sizes: list[int]  # values in each field
    width: int
    batch: int
    dropout: float = 0.0
    precision: str = "auto"
    seed: int = 0

    @property
    def hidden(self) -> tuple[int, ...]:
        return (256, 128) if self.model.startswith("mmoe") else (400, 400, 400)


def by_field(codes: np.ndarray) -> dict[str, np.ndarray]:
    return {f"f{field}": np.ascontiguousarray(column, np.int64) for field, column in enumerate(codes.T)}


def our_classifier(setup: Setup, **settings: object) -> CTRClassifier:
    name = setup.model.removesuffix("_tr")
    shape = {"embedding_dim": setup.width, "hidden": setup.hidden, "batch_size": setup.batch}
    rest = {
        "dropout": setup.dropout,
        "precision": setup.precision,
        "random_state": setup.seed,
        "device": "cpu",
    }
    return CTRClassifier(name, attention=name != setup.model, **shape, **rest, **settings)


class Ours:
    models = ("deepfm", "dcn_v2", "fibinet", "difm", "mmoe")

    def __init__(self, setup: Setup) -> None:
        self.encoder = Encoder({str(i): pd.RangeIndex(size - 1) for i, size in enumerate(setup.sizes)}, {})
        self.model = our_classifier(setup, max_epochs=1, merge_rows=False)  # equal rows earn no throughput

    def epoch(self, codes: np.ndarray, y: np.ndarray) -> None:
        examples = Examples.of(Encoded(codes, np.empty((len(y), 0), np.float32)), y)
        self.model._fit_encoded(self.encoder, examples, examples[:500])

    def predict(self, codes: np.ndarray) -> np.ndarray:
        return self.model.logits(Encoded(codes, np.empty((len(codes), 0), np.float32)))


class DeepCTR:
    models = ("deepfm", "dcn_v2", "fibinet", "difm")

    def __init__(self, setup: Setup) -> None:
        fields = [SparseFeat(f"f{i}", size, setup.width) for i, size in enumerate(setup.sizes)]
        shared = {"dnn_hidden_units": setup.hidden, "dnn_dropout": setup.dropout, "seed": setup.seed}
        shared |= {"l2_reg_linear": 0, "l2_reg_embedding": 0}
        self.batch = setup.batch
        self.network = {
            "deepfm": lambda: deepctr.DeepFM(fields, fields, **shared),
            "dcn_v2": lambda: deepctr.DCN(
                [], fields, cross_parameterization="matrix", l2_reg_cross=0, **shared
            ),
            "fibinet": lambda: deepctr.FiBiNET(fields, fields, bilinear_type="all", **shared),
            "difm": lambda: deepctr.DIFM(fields, fields, att_head_num=1, **shared),
        }[setup.model]()
        self.network.compile("adam", "binary_crossentropy")

    def epoch(self, codes: np.ndarray, y: np.ndarray) -> None:
        self.network.fit(by_field(codes), y.astype(np.float32), self.batch, verbose=0)

    def predict(self, codes: np.ndarray) -> np.ndarray:
        return self.network.predict(by_field(codes), self.batch).ravel()


class RecHub:
    models = ("deepfm", "dcn_v2", "fibinet", "mmoe")

    def __init__(self, setup: Setup) -> None:
        torch.manual_seed(setup.seed)
        fields = [SparseFeature(f"f{i}", size, setup.width) for i, size in enumerate(setup.sizes)]
        mlp = {"dims": list(setup.hidden), "dropout": setup.dropout}
        self.batch = setup.batch
        self.network = {
            "deepfm": lambda: ranking.DeepFM(fields, fields, mlp),
            "dcn_v2": lambda: ranking.DCNv2(fields, 2, mlp, use_low_rank_mixture=False),
            "fibinet": lambda: ranking.FiBiNet(fields, mlp, bilinear_type="field_all"),
            "mmoe": lambda: torch.nn.Sequential(
                multi_task.MMOE(fields, ["classification"], 3, mlp, [mlp | {"dims": [64]}]),
                torch.nn.Flatten(0),
            ),
        }[setup.model]()
        self.trainer = CTRTrainer(
            self.network, optimizer_params={"lr": 1e-3}, model_path=tempfile.gettempdir()
        )

    def loaders(self, codes: np.ndarray, y: np.ndarray) -> tuple[object, ...]:
        x = by_field(codes)
        return DataGenerator(x, y).generate_dataloader(x, y, x, y, batch_size=self.batch)

    def epoch(self, codes: np.ndarray, y: np.ndarray) -> None:
        self.trainer.train_one_epoch(self.loaders(codes, y)[0])

    def predict(self, codes: np.ndarray) -> np.ndarray:
        return np.array(self.trainer.predict(self.network, self.loaders(codes, np.zeros(len(codes)))[2]))


CONTENDERS = {"ours": Ours, "DeepCTR-Torch": DeepCTR, "torch-rechub": RecHub}
