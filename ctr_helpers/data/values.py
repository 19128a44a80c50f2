"""One spelling for each value, whether it came from a file or from a DataFrame."""

import numpy as np
import pandas as pd


def _spell(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def as_text(column: pd.Series) -> pd.Series:
    """The column as categorical text: 7, 7.0, "7" and "7.0" agree; "007" and "1e5" stay as they are."""
    codes, values = pd.factorize(column)
    values = pd.Index(np.asarray(values)) if isinstance(values, pd.CategoricalIndex) else values
    if values.inferred_type not in ("string", "integer"):
        values = values.map(_spell)
    text = values.astype("str").str.strip().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    text = text.where(~text.str.lower().isin(["true", "false"]), text.str.lower())
    merged, categories = pd.factorize(text.where(text != ""))
    codes = np.append(merged, -1)[codes]  # -1, a missing value, stays -1
    categorical = pd.Categorical.from_codes(codes, categories, validate=False)
    return pd.Series(categorical, index=column.index, name=column.name)
