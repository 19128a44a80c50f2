"""Parameters of notebook 05, which studies the first log in `datasets`. The defaults are paper B's."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from ctr_helpers.study.params.base import Names, Section


class Stacking(Section):
    stack_models: Names = Field(["dnn", "deepfm", "gdcn"], min_length=2)
    """Base models of the stack. Any networks, their -TR variants (`gdcn_tr`), `logistic` or `xgboost`."""
    stack_rows: PositiveInt | None = None
    """Most rows in notebook 05; a larger log is sampled. SMOTE's time grows with their square."""
    folds: int = Field(5, ge=2, le=100)
    """Folds behind the out-of-fold probabilities and the meta-model's tuning."""
    meta_depths: list[PositiveInt] = Field([2, 4], min_length=1)
    """Tree depths tried for the meta-model."""
    meta_learning_rates: list[Annotated[float, Field(gt=0, le=1)]] = Field([0.05, 0.15], min_length=1)
    """Learning rates tried for the meta-model. Cross-validation also chooses its number of trees."""
    top_features: PositiveInt = 10
    """K, the number of features that each selection method keeps."""
    random_draws: PositiveInt = 3
    """Random sets of K features that SHAP's set is compared with."""
    shap_rows: int = Field(20_000, ge=100)
    """Most training rows that SHAP explains."""
    plot_rows: PositiveInt = 2000
    """Most rows drawn in the SHAP summary plot."""
    order_models: Names = []
    """Base models where the orders of SMOTE are compared. Default: `stack_models`."""
    order_folds: int | None = Field(None, ge=2, le=100)
    """Folds in that comparison. Default: `folds`."""
    order_rows: PositiveInt | None = 30_000
    """Most rows of each log in that comparison; a larger log is sampled."""
    order_seeds: PositiveInt = 3
    """Training seeds in that comparison."""
    smote_hours: PositiveFloat = 1.0
    """Notebook 05 refuses to start if its SMOTE runs would take more core-hours than this."""
