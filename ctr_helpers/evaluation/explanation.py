"""SHAP values in the form that shap's plots take."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import shap


def explanation_of(values: np.ndarray, base: float, inputs: pd.DataFrame) -> "shap.Explanation":
    """`display_data` names each category. In `data` it is NaN, so that no plot colours it as a number."""
    import shap  # slow to import

    numbers = inputs.select_dtypes("floating").reindex(columns=inputs.columns)
    readable = inputs.astype(object).fillna("(missing)")
    return shap.Explanation(
        values.astype(float),
        base_values=np.full(len(values), base),
        data=numbers.to_numpy(float),
        display_data=readable.to_numpy(),
        feature_names=list(inputs.columns),
    )
