"""Every neural model behind one scikit-learn estimator."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import logit

from ctr_helpers.data.encode import Encoded
from ctr_helpers.errors import InputError
from ctr_helpers.models import Architecture, architecture_of, name_of
from ctr_helpers.models.attention import Attention, FieldAttention
from ctr_helpers.models.network import Network
from ctr_helpers.training.base import Estimator, Seed
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.hardware import choose_device
from ctr_helpers.training.loop import SCORING_BATCH, Schedule, look_up, predict_logits, train

Share = Annotated[float, Field(ge=0, lt=1)]
MERGE_LIMIT = 5_000_000  # above this, looking for equal rows would pull a memory-mapped matrix into memory
HEAVIEST_ROW = 8  # times the mean weight
STOPPING_ROWS = 300_000  # enough validation rows to decide when to stop


@dataclass(eq=False, repr=False)
class CTRClassifier(Estimator):
    """A neural click model. `attention=True` gives its -TR variant; "normalised" and "mean", two controls.

    `hidden` and `learning_rate` default to the architecture's own. docs/parameters.md lists every setting.
    """

    model: str | type[Architecture] = "dcn_v2"
    _: KW_ONLY
    attention: Attention = False
    position_bias: bool = True
    embedding_dim: PositiveInt = 32
    hidden: Annotated[Sequence[PositiveInt], Field(min_length=1)] | None = None
    dropout: Share = 0.1
    options: dict[str, Any] | None = None  # the architecture's own, such as cross_layers
    batch_size: Annotated[int, Field(ge=2)] = 2086
    max_epochs: PositiveInt = 20
    max_checks: PositiveInt | None = None  # stop at this validation check, whatever the score
    patience: PositiveInt | None = 2  # None trains every epoch and keeps the last weights
    learning_rate: PositiveFloat | None = None
    l2: Annotated[float, Field(ge=0)] = 0.0
    hide_rate: Share = 0.02  # share of cells shown as unknown, so that every unknown slot is trained
    averaging: Share = 0.95  # decay of a moving average of the weights; 0 is off
    stop_on: Literal["log_loss", "auc"] = "log_loss"
    merge_rows: bool = True
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    device: str = "auto"
    precision: Literal["auto", "bf16", "float32"] = "auto"
    random_state: Seed = 0
    verbose: bool = False

    def logits(self, rows: Encoded) -> np.ndarray:
        return predict_logits(self.network_, rows, self.precision)

    def attention_weights(self, X: Any) -> np.ndarray:
        """(rows, fields, fields): how much field i attends to field j, in the order of `attention_map`."""
        batches = [weights.cpu().numpy() for weights in self._attention(X)]
        return np.concatenate(batches)

    def attention_map(self, X: Any) -> pd.DataFrame:
        """The mean attention that each field (row) pays to each field (column)."""
        total = sum(weights.double().sum(0).cpu().numpy() for weights in self._attention(X))
        names = self.encoder_.fields
        return pd.DataFrame(total / len(self._frame(X)), index=names, columns=names)

    @torch.no_grad()
    def _attention(self, X: Any) -> Iterator[torch.Tensor]:
        rows, layer = self._encode(X), self.network_.attention
        if not isinstance(layer, FieldAttention):
            raise InputError("This model has no attention: fit it with attention=True.")
        for start in range(0, max(len(rows), 1), SCORING_BATCH):
            _, *batch = look_up(self.network_, rows[start : start + SCORING_BATCH])
            yield layer.weights(self.network_.embed(*batch)[0])

    def _fit(self, examples: Examples, valid: Examples) -> None:
        device, seed = choose_device(self.device), self._seed()
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(seed)
            network = self._build().to(device)
            network.bias.data.fill_(logit(examples.click_rate))
            # Batch statistics ignore the counts, so merging would change such a network's loss.
            normalises = any(isinstance(layer, torch.nn.BatchNorm1d) for layer in network.modules())
            if self.merge_rows and not normalises and len(examples) <= MERGE_LIMIT:
                examples = examples.merged().lightened(HEAVIEST_ROW * float(examples.count.mean()))
            settings = {field.name: getattr(self, field.name) for field in fields(Schedule)}
            settings["learning_rate"] = self.learning_rate or network.architecture.learning_rate
            settings["random_state"] = seed
            valid = valid[:: -(-len(valid) // STOPPING_ROWS)].merged()
            self.history_ = train(network, examples, valid, Schedule(**settings))
        self.network_ = network

    def _chosen(self) -> dict[str, Any]:
        if self.max_checks or self.patience is None:
            return {"stop_on": "log_loss"}
        return {"max_checks": int(np.argmin(self.history_)) + 1, "stop_on": "log_loss"}

    def _build(self) -> Network:
        kind, encoder = architecture_of(self.model), self.encoder_
        shape = (len(encoder.fields), self.embedding_dim, self.hidden or kind.hidden, self.dropout)
        try:
            architecture = kind(*shape, **(self.options or {}))
        except TypeError as error:
            raise InputError(f"options={self.options} does not suit {name_of(kind)}: {error}") from None
        network = Network(encoder.sizes, len(encoder.scales), self.embedding_dim, architecture)
        if self.attention:
            network.add_attention(self.attention, self.position_bias)
        return network

    def __getstate__(self) -> dict[str, Any]:
        """A cluster sends its models to a caller that may have no GPU."""
        state = super().__getstate__()
        if "network_" in state and self.network_.table.is_cuda:
            return state | {"network_": copy.deepcopy(self.network_).cpu()}
        return state

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.network_.state_dict().items()}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.device = "auto"  # the machine that trained it may have had a GPU
        with torch.random.fork_rng([]):
            network = self._build()
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        self.network_ = network.to(choose_device(self.device)).eval()
