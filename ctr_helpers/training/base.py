"""What every estimator shares: scikit-learn's contract, encoding, a validation part and a saved form."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Self, get_type_hints

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError
from safetensors.numpy import load_file, save
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.errors import InputError
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.inputs import Labelled, as_frame, has_names

Seed = Annotated[int, Field(ge=0, lt=2**32)] | None
STAND_IN_ROWS = 5000
KINDS: dict[str, type["Estimator"]] = {}  # the only classes that a saved model may name
HOMES = ("ctr_helpers.training", "ctr_helpers.ensemble")  # which import each class when it is first named


class Estimator(ClassifierMixin, BaseEstimator):
    """A click model over a table of raw values. Subclasses work on encoded rows."""

    numeric: Sequence[str] | None
    min_count: int
    random_state: int | None
    classes_ = np.array([0, 1])  # what a committee's members keep, as they never see the user's labels

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        KINDS[cls.__name__] = cls

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Sequence[Any] | None = None) -> Self:
        """Stop and tune on `validation=(X, y)` or `(X, y, weight)`, or else on a stratified tenth of X.

        A weight counts as that many impressions. Rows of weight 0 are left out, without a copy of X.
        """
        train, valid = self._training_and_validation(X, y, sample_weight, validation)
        encoder = train.encoder(self.numeric, self.min_count)
        return self._fit_encoded(encoder, train.encode(encoder), valid.encode(encoder))

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A new model trained on all these rows, with what this one's validation chose held fixed."""
        check_is_fitted(self)
        rows = self._labelled_alike(X, y, sample_weight, "training")
        encoder = rows.encoder(list(self.encoder_.scales), self.min_count)
        twin = self._refit(encoder, rows.encode(encoder))
        twin._remember(self._seen())
        return twin

    def decision_function(self, X: Any) -> np.ndarray:
        rows, position = self._encode(X).distinct()
        return self.logits(rows).astype(float)[position] if len(rows) else np.empty(0)

    def predict_proba(self, X: Any) -> np.ndarray:
        p = expit(self.decision_function(X))
        return np.column_stack([1 - p, p])

    def predict(self, X: Any) -> np.ndarray:
        is_click = self.decision_function(X) > 0
        return self.classes_[is_click.astype(int)]

    def check_settings(self) -> None:
        hints = get_type_hints(type(self), include_extras=True)
        for name, value in self.get_params(deep=False).items():
            try:
                TypeAdapter(hints[name]).validate_json(_to_json(value), strict=True)
            except ValidationError as error:
                reasons = dict.fromkeys(problem["msg"] for problem in error.errors())
                raise InputError(f"{name}={value!r}: {', or '.join(reasons)}.") from None
            except TypeError:
                raise InputError(f"{name}={value!r}: use plain numbers, text, lists and dicts.") from None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "encoder_")

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> Labelled:
        """The first step of every `fit`."""
        self.check_settings()
        rows = Labelled.of(as_frame(X), y, sample_weight)
        columns = list(rows.frame.columns)
        self._remember(
            {"classes": rows.classes, "width": len(columns), "names": columns if has_names(X) else None}
        )
        return rows

    def _training_and_validation(
        self, X: Any, y: Any, sample_weight: Any, validation: Sequence[Any] | None
    ) -> tuple[Labelled, Labelled]:
        train = self._training_rows(X, y, sample_weight)
        if validation is None:
            return train.hold_out(self._seed())
        return train, self._validation_rows(validation)

    def _validation_rows(self, validation: Sequence[Any]) -> Labelled:
        if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
            raise InputError("validation must be (X, y) or (X, y, sample_weight).")
        weight = validation[2] if len(validation) == 3 else None
        return self._labelled_alike(validation[0], validation[1], weight, "validation")

    def _labelled_alike(self, X: Any, y: Any, weight: Any, part: str) -> Labelled:
        rows = Labelled.of(self._frame(X), y, weight, part)
        if rows.classes.tolist() != self.classes_.tolist():
            raise InputError(
                f"The {part} part's labels are {rows.classes.tolist()}, not {self.classes_.tolist()}."
            )
        return rows

    def _seen(self) -> dict[str, Any]:
        """What `fit` saw of the user's labels and columns."""
        return {
            "classes": self.classes_,
            "width": getattr(self, "n_features_in_", len(self.encoder_.fields)),
            "names": getattr(self, "feature_names_in_", None),
        }

    def _remember(self, seen: dict[str, Any]) -> None:
        self.classes_, self.n_features_in_ = np.asarray(seen["classes"]), seen["width"]
        if seen["names"] is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(seen["names"], object)

    def _frame(self, X: Any) -> pd.DataFrame:
        """Named columns are found by name. Others must be the training columns, in their order."""
        frame = as_frame(X)
        if has_names(X):
            return frame
        width = getattr(self, "n_features_in_", None) or len(self.encoder_.fields)
        if frame.shape[1] != width:
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting {width} features"
                " as input."
            )
        return frame.set_axis(getattr(self, "feature_names_in_", frame.columns), axis=1)

    def _encode(self, X: Any) -> Encoded:
        check_is_fitted(self)
        return self.encoder_.transform(self._frame(X))

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _fit_encoded(self, encoder: Encoder, train: Examples, valid: Examples) -> Self:
        """For a committee, whose members share its encoder and its encoded rows."""
        self.encoder_ = encoder
        try:
            self._fit(train, valid)
        except BaseException:
            del self.encoder_  # or an earlier fit's weights would be read through the new vocabulary
            raise
        return self

    def _refit(self, encoder: Encoder, examples: Examples) -> Self:
        # With every choice fixed, validation decides nothing, so some training rows can stand in for it.
        twin = clone(self).set_params(**self._chosen())
        return twin._fit_encoded(encoder, examples, examples[:STAND_IN_ROWS])

    def save(self, folder: Path | str) -> None:
        """Write settings and vocabularies as JSON, and arrays as safetensors."""
        check_is_fitted(self)
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "estimator.json").write_text(
            _to_json(self._describe() | {"encoder": self.encoder_.to_json(), "seen": self._seen()})
        )
        arrays = {name: np.array(array, order="C") for name, array in self._arrays().items()}
        (folder / "arrays.safetensors").write_bytes(save(arrays))

    @staticmethod
    def load(folder: Path | str) -> "Estimator":
        description = json.loads((Path(folder) / "estimator.json").read_text())
        arrays = load_file(Path(folder) / "arrays.safetensors")
        model = Estimator._rebuild(description, Encoder.from_json(description["encoder"]), arrays)
        if "seen" in description:  # the first release did not save it
            model._remember(description["seen"])
        return model

    @staticmethod
    def _rebuild(description: dict[str, Any], encoder: Encoder, arrays: dict[str, np.ndarray]) -> "Estimator":
        for home in HOMES:
            getattr(import_module(home), description["kind"], None)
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


def _to_json(value: Any) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, type):
        from ctr_helpers.models import name_of  # here, so that other estimators load without PyTorch

        return name_of(value)
    if isinstance(value, np.random.RandomState):
        return None
    return value.tolist() if hasattr(value, "tolist") else list(value)
