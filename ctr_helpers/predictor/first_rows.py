"""Faults of a file that fitting meets in its labels, and that scoring would pass over."""

import re

import pandas as pd

from ctr_helpers.data import find_column
from ctr_helpers.errors import InputError
from ctr_helpers.predictor.model import Predictor


def check_first_rows(model: Predictor, rows: pd.DataFrame) -> None:
    label = model.schema.label
    if label.isdecimal() and list(rows) == [str(number) for number in range(rows.shape[1])]:
        width = 1 + sum(map(str.isdecimal, model.schema.columns))
        if rows.shape[1] != width and not rows.shape[1] == int(label) == width - 1:
            raise InputError(
                f"it has {rows.shape[1]} columns with no names, and the training log had {width}. Keep the"
                " label's column, even if empty, or add a header with the training log's numbers."
            )
    if len(rows) > 1 and _starts_with_units(model, rows.drop(columns=find_column(label, rows) or [])):
        cells = [cell for cell in rows.iloc[0] if cell]
        raise InputError(f"row 1 holds units or notes, not an impression: {cells}. Remove it.")


def _starts_with_units(model: Predictor, rows: pd.DataFrame) -> bool:
    """No digit and no value that the model knows, in brackets or above rows that all have digits."""
    has_digit = rows.apply(lambda column: column.str.contains(r"\d")).any(axis=1)
    cells = [cell.strip() for cell in rows.iloc[0] if cell.strip()]
    if has_digit.iloc[0] or not cells:
        return False
    known = model.estimator.encoder_.vocabularies.values()
    if any(cell in values or cell.lower() in values for cell in cells if cell != "-" for values in known):
        return False
    return bool(has_digit.iloc[1:].all()) or all(re.fullmatch(r"-|\(.*\)|\[.*\]", cell) for cell in cells)
