"""Parameters of the networks and of notebooks 02 to 04. The defaults are paper A's."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ctr_helpers.models import MODELS
from ctr_helpers.study.params.base import Names, Section

PAPER_B_MODELS = ("dnn", "deepfm", "gdcn")


class PaperA(Section):
    models: Names = Field([name for name in MODELS if name not in PAPER_B_MODELS], min_length=1)
    """Architectures of notebooks 02 to 04. Default: all but paper B's three."""
    features: str = "frozen"
    """`frozen`, `profile`, `history`, `all`, `bars`, or column names joined by commas."""
    test_share: float = Field(0.2, gt=0, le=0.5)
    """Share of all rows that the random split of notebooks 02 to 04 tests on."""
    valid_share: float = Field(0.08, gt=0, le=0.4)
    """Share of all rows that it validates on."""
    seeds: PositiveInt = 5
    """Training seeds for each model."""
    ablation_seeds: PositiveInt = 2
    """Seeds for the position bias, the learning curve and the time split."""
    samples: NonNegativeInt = 1
    """Samples, each with its own split and seed, for recipe against attention. 0 skips that section."""
    stopping_models: Names = []
    """Architectures to train for one epoch, and for every epoch with no early stop."""
    curve_models: Names = []
    """Architectures of the learning curve, which uses the last log."""
    curve_rows: list[PositiveInt] = []
    """Sample sizes of the learning curve."""
    resamples: int = Field(500, ge=50)
    """Bootstrap resamples behind each interval."""
    embedding_dim: PositiveInt = 32
    """Width of each field's embedding."""
    batch_size: int = Field(2086, ge=2)
    """Rows in a training step."""
    max_epochs: PositiveInt = 20
    """Most passes over the training rows."""
    patience: PositiveInt | None = 2
    """Validation checks without improvement before training stops. None keeps the last weights."""
    learning_rate: PositiveFloat | None = None
    """Adam's step. Default: the architecture's own, 0.001 for all but GDCN."""
    recipe: Literal["paper", "ours"] = "ours"
    """`paper` trains as the papers describe; `ours` adds the five settings below."""
    l2: float | None = Field(None, ge=0)
    """Penalty on the embeddings that each batch touches. Default: the recipe's, 0 or 0.003."""
    averaging: float | None = Field(None, ge=0, lt=1)
    """Decay of a moving average of the weights. Default: the recipe's, 0 or 0.95."""
    hide_rate: float | None = Field(None, ge=0, lt=1)
    """Share of training cells shown as unknown. Default: the recipe's, 0 or 0.02."""
    min_count: PositiveInt | None = None
    """Values with fewer rows share the unknown slot. Default: the recipe's, 1 or 2."""
    merge_rows: bool | None = None
    """Train on equal rows once, weighted. Default: the recipe's, false or true."""
    hidden: list[PositiveInt] | None = Field(None, min_length=1)
    """Layer sizes for every model, in place of the tuned ones."""
    dropout: float | None = Field(None, ge=0, lt=1)
    """Dropout for every model, in place of the tuned one."""
    tuned: dict[str, dict[str, dict[str, Any]]] = {}
    """`CTRClassifier` settings by log (or `default`) and model, as the search chose them."""
    search: str | None = Field(None, pattern="^(tpe|grid)$")
    """`tpe` or `grid` searches layers, units and dropout on validation rows. It replaces `tuned`."""
    trials: PositiveInt = 6
    """Trials of a `tpe` search for each log and model."""
    classical_rows: PositiveInt | None = None
    """Most training rows for the references and the student; more are sampled down, with a note."""
    feature_sets: Names = ["frozen", "profile", "history"]
    """Feature sets on which notebook 04 fits `auto`. Empty skips that section."""
    auto_rows: PositiveInt | None = None
    """Most training rows for `auto` and its rivals; more are sampled down, with a note."""
    auto_folds: int = Field(5, ge=2)
    """Most validation folds of `auto`."""
    cold_start_rows: PositiveInt | None = None
    """Rows of the last log for the cold-start benchmark. Default: the run's sample."""
    cold_start_training: NonNegativeInt | None = None
    """Most rows of known ads and users that it trains on. 0 skips that section."""
