"""What every estimator shares: label checks, encoding, a validation part and a saved form."""

import json
from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any, Self, get_type_hints

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError
from safetensors.numpy import load_file, save
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import train_test_split
from sklearn.utils.validation import check_is_fitted

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.errors import InputError
from ctr_helpers.training.examples import Examples

VALIDATION_SHARE = 0.1
STAND_IN_ROWS = 5000
KINDS: dict[str, type["Estimator"]] = {}  # the only classes that a saved model may name


class Estimator(ClassifierMixin, BaseEstimator):
    """A click model over a DataFrame of raw values. Subclasses work on encoded rows."""

    numeric: Sequence[str] | None
    min_count: int
    random_state: int
    classes_ = np.array([0, 1])

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        KINDS[cls.__name__] = cls

    def fit(self, X: pd.DataFrame, y: Any, validation: tuple[pd.DataFrame, Any] | None = None) -> Self:
        """Stop and tune on `validation`, or else on a stratified tenth of the rows."""
        self.check_settings()
        X = as_frame(X)
        y = check_labels(X, y, "training")
        if validation is None:
            train, valid = hold_out(y, self.random_state)
            X, y, validation = X.iloc[train], y[train], (X.iloc[valid], y[valid])
        X_valid = as_frame(validation[0])
        y_valid = check_labels(X_valid, validation[1], "validation")
        encoder = Encoder.fit(X, self.numeric, self.min_count)
        return self.fit_encoded(
            encoder, Examples.of(encoder.transform(X), y), Examples.of(encoder.transform(X_valid), y_valid)
        )

    def fit_rows(self, X: pd.DataFrame, y: np.ndarray, train: np.ndarray, valid: np.ndarray) -> Self:
        """As `fit` on the rows `train` and `valid` of one frame, without copying them."""
        self.check_settings()
        parts = {"training": train, "validation": valid}
        labels = [check_labels(rows, y[rows], part) for part, rows in parts.items()]
        encoder = Encoder.fit(X, self.numeric, self.min_count, train)
        encoded = [encoder.transform(X, rows) for rows in parts.values()]
        return self.fit_encoded(encoder, *map(Examples.of, encoded, labels))

    def fit_encoded(self, encoder: Encoder, train: Examples, valid: Examples) -> Self:
        """Fit on rows that `encoder` has already encoded, such as a memory-mapped matrix."""
        self.encoder_ = encoder
        self._fit(train, valid)
        return self

    def refit(self, X: pd.DataFrame, y: Any) -> Self:
        """A new model trained on all these rows, with what this one's validation chose held fixed."""
        X = as_frame(X)
        encoder = Encoder.fit(X, list(self.encoder_.scales), self.min_count)
        return self._refit(encoder, Examples.of(encoder.transform(X), check_labels(X, y, "training")))

    def _refit(self, encoder: Encoder, examples: Examples) -> Self:
        # With every choice fixed, validation decides nothing, so some training rows can stand in for it.
        return (
            clone(self).set_params(**self._chosen()).fit_encoded(encoder, examples, examples[:STAND_IN_ROWS])
        )

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        rows, position = self.encoder_.transform(as_frame(X)).distinct()
        return self.logits(rows).astype(float)[position] if len(rows) else np.empty(0)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        p = expit(self.decision_function(X))
        return np.column_stack([1 - p, p])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)

    def check_settings(self) -> None:
        hints = get_type_hints(type(self), include_extras=True)
        for name, value in self.get_params(deep=False).items():
            try:
                TypeAdapter(hints[name]).validate_json(_to_json(value), strict=True)
            except ValidationError as error:
                raise InputError(f"{name}={value!r}: {error.errors()[0]['msg']}.") from None

    def save(self, folder: Path | str) -> None:
        """Write settings and vocabularies as JSON, and arrays as safetensors."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "estimator.json").write_text(
            _to_json(self._describe() | {"encoder": self.encoder_.to_json()})
        )
        arrays = {name: np.array(array, order="C") for name, array in self._arrays().items()}
        (folder / "arrays.safetensors").write_bytes(save(arrays))

    @staticmethod
    def load(folder: Path | str) -> "Estimator":
        description = json.loads((Path(folder) / "estimator.json").read_text())
        arrays = load_file(Path(folder) / "arrays.safetensors")
        return Estimator._rebuild(description, Encoder.from_json(description["encoder"]), arrays)

    @staticmethod
    def _rebuild(description: dict[str, Any], encoder: Encoder, arrays: dict[str, np.ndarray]) -> "Estimator":
        model = KINDS[description["kind"]](**description["settings"])
        model.encoder_ = encoder
        model._restore(description, arrays)
        return model

    def _describe(self) -> dict[str, Any]:
        return {"kind": type(self).__name__, "settings": self.get_params(deep=False)}

    def logits(self, rows: Encoded) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, train: Examples, valid: Examples) -> None:
        raise NotImplementedError

    def _chosen(self) -> dict[str, Any]:
        """The settings that fix what validation chose."""
        raise NotImplementedError

    def _arrays(self) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        raise NotImplementedError


def as_frame(X: Any) -> pd.DataFrame:
    frame = pd.DataFrame(X).rename(columns=str)
    if frame.columns.empty or frame.columns.has_duplicates:
        raise InputError(f"X needs at least one column, and distinct names; it has {list(frame.columns)}.")
    return frame


def check_labels(X: Sized, y: Any, part: str) -> np.ndarray:
    y = np.asarray(y)
    if y.shape != (len(X),):
        raise InputError(f"The {part} part has {len(X)} rows, but labels of shape {y.shape}.")
    values = pd.unique(y).tolist()
    if not set(values) <= {0, 1}:
        raise InputError(f"Labels must be 0 or 1, but the {part} part holds {values[:5]}.")
    if len(values) < 2:
        raise InputError(
            f"The {part} part has only one class: it needs clicks and non-clicks. Use more rows."
        )
    return y.astype(np.int8)


def hold_out(y: np.ndarray, seed: int) -> list[np.ndarray]:
    """Training and validation positions, stratified."""
    rarer = int(min(y.sum(), len(y) - y.sum()))
    if rarer * VALIDATION_SHARE < 1:
        raise InputError(f"The rarer class has {rarer} rows, too few to hold some out for validation.")
    return train_test_split(np.arange(len(y)), test_size=VALIDATION_SHARE, stratify=y, random_state=seed)


def _to_json(value: Any) -> str:
    return json.dumps(
        value, default=lambda other: other.tolist() if hasattr(other, "tolist") else list(other)
    )
