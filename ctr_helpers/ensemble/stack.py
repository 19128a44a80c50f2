"""Paper B's system as an estimator: SMOTE, three networks under XGBoost, and the top SHAP features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import xgboost
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import expit
from sklearn.base import clone

from ctr_helpers.data.encode import Encoded, Encoder, as_numbers, require_columns
from ctr_helpers.data.values import as_text
from ctr_helpers.ensemble.committee import arrays_under
from ctr_helpers.ensemble.resampling import Resampling
from ctr_helpers.ensemble.stacking_folds import Parts, recalibrate
from ctr_helpers.ensemble.stacking_meta import MetaInputs
from ctr_helpers.errors import InputError
from ctr_helpers.training.base import Estimator, Seed
from ctr_helpers.training.trees import from_bytes, to_bytes

PAPER_B_MODELS = ("dnn", "deepfm", "gdcn")
GRID = ((2, 0.1), (4, 0.1))
NETWORK = {"embedding_dim": 16, "batch_size": 512}  # the paper gives neither
SHAP_ROWS = 20_000


@dataclass(eq=False, repr=False, kw_only=True)
class StackClassifier(Estimator):
    """It resamples inside each fold, so the meta-model learns from real rows. See docs/stacking.md.

    `members_` holds the fold models, such as "DNN 1", each with an encoder of its own training rows.
    """

    models: Sequence[str] | dict[str, dict[str, Any]] = PAPER_B_MODELS  # names, or each one's settings
    settings: dict[str, Any] | None = None  # for every network among them
    resampling: Resampling = "smote"
    before_folds: bool = False  # the paper's order: see `Recipe`
    top_features: PositiveInt | None = 10  # None keeps all, and the meta-model sees probabilities only
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    grid: Sequence[tuple[PositiveInt, PositiveFloat]] = GRID  # the meta-model's depths and learning rates
    smote_hours: PositiveFloat = 1.0
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: Seed = 0
    verbose: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Sequence[Any] | None = None) -> Self:
        from ctr_helpers.ensemble.stacking import Recipe, Stacker, one_by_one  # which builds on this class

        train, valid = self._training_and_validation(X, y, sample_weight, validation)
        if train.weight is not None or valid.weight is not None:
            raise InputError("The stack resamples single impressions, so it takes no weights. Use auto.")
        numeric = train.numeric(self.numeric)
        X_train, X_valid = (_typed(rows.X, list(train.frame), numeric) for rows in (train, valid))
        parts = Parts(X_train, train.y, X_valid, valid.y, X_test=X_valid[:1])
        stacker = Stacker(
            self._member_settings(),
            folds=self.folds,
            grid=self.grid,
            seed=self._seed() % 2**24,  # each fold's seed is a multiple of it
            smote_hours=self.smote_hours,
            map=partial(one_by_one, verbose=self.verbose),
        )
        recipe = Recipe(self.resampling, before_folds=self.before_folds)
        bases = stacker.fit_base(parts, [recipe])
        if self.top_features:
            ranking = stacker.explain(bases[0], SHAP_ROWS).ranking
            recipe = replace(recipe, features=ranking[: self.top_features])
            if len(ranking) > self.top_features:
                bases = stacker.fit_base(parts, [recipe])
        stacker.fit_meta(bases, {"stack": recipe})["stack"].fill(self)
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A new stack: it cannot do without validation rows, on which its members are calibrated."""
        return clone(self).fit(X, y, sample_weight)

    def base_probabilities(self, X: Any) -> pd.DataFrame:
        """What the meta-model is told: each base model's probability, averaged over the folds."""
        return self._probabilities(self._encode(X))

    def logits(self, rows: Encoded) -> np.ndarray:
        own = self._recode(rows, self.inputs_.encoder)
        codes = pd.DataFrame(np.hstack([own.codes, own.numbers]), columns=self.inputs_.encoder.fields)
        inputs = [self._probabilities(rows)[self.inputs_.models], codes[self.inputs_.features]]
        logits = self.booster_.inplace_predict(np.hstack(inputs, dtype=np.float32), predict_type="margin")
        return recalibrate(logits, self.final_calibration_)

    def _probabilities(self, rows: Encoded) -> pd.DataFrame:
        logits = [member.logits(self._recode(rows, member.encoder_)) for member in self.members_.values()]
        by_fold = np.column_stack(logits).reshape(len(rows), *self.calibration_.shape[:2])
        titles = list(dict.fromkeys(name.rsplit(" ", 1)[0] for name in self.members_))
        return pd.DataFrame(expit(recalibrate(by_fold, self.calibration_)).mean(1), columns=titles)

    def _recode(self, rows: Encoded, target: Encoder) -> Encoded:
        """The same rows as `target` encodes them. Our vocabularies and scales span every member's."""
        codes = np.empty((len(rows), len(target.vocabularies)), np.int32)
        numbers = np.empty((len(rows), len(target.scales)), np.float32)
        given = dict(zip(self.encoder_.fields, [*rows.codes.T, *rows.numbers.T], strict=True))
        for column, (name, vocabulary) in enumerate(target.vocabularies.items()):
            position, present = pd.factorize(given[name])
            known = present > 0
            found = np.zeros(len(present), np.int32)
            found[known] = vocabulary.get_indexer(self.encoder_.vocabularies[name][present[known] - 1]) + 1
            codes[:, column] = found[position]
        for column, (name, (low, high, _)) in enumerate(target.scales.items()):
            lowest, highest, _ = self.encoder_.scales[name]
            values = lowest + given[name].astype(float) * (highest - lowest)
            numbers[:, column] = (values.clip(low, high) - low) / (high - low or 1)
        return Encoded(codes, numbers)

    def _member_settings(self) -> dict[str, dict[str, Any]]:
        from ctr_helpers.ensemble.catalogue import parse_model  # which lists this class

        members = {}
        for name in self.models:
            shared = NETWORK | (self.settings or {}) if parse_model(name).architecture else {}
            own = self.models[name] if isinstance(self.models, dict) else {}
            members[name] = {"min_count": self.min_count} | shared | own
        return members

    def _assemble(
        self,
        members: dict[str, Estimator],
        calibration: np.ndarray,  # (folds, models, slope and shift)
        inputs: MetaInputs,
        booster: xgboost.Booster,
        final_calibration: np.ndarray,
    ) -> Self:
        self.members_, self.calibration_ = members, calibration
        self.inputs_, self.booster_, self.final_calibration_ = inputs, booster, final_calibration
        self.encoder_ = reduce(_spanning, [*(member.encoder_ for member in members.values()), inputs.encoder])
        return self

    def _describe(self) -> dict[str, Any]:
        members = {
            name: member._describe() | {"encoder": member.encoder_.to_json()}
            for name, member in self.members_.items()
        }
        inputs = vars(self.inputs_) | {"encoder": self.inputs_.encoder.to_json()}
        return super()._describe() | {"members": members, "inputs": inputs}

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {"calibration": self.calibration_, "final": self.final_calibration_}
        for number, member in enumerate(self.members_.values()):
            arrays |= {f"{number}/{key}": array for key, array in member._arrays().items()}
        return arrays | {"booster": to_bytes(self.booster_)}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        members = {}
        for number, (name, member) in enumerate(description["members"].items()):
            own = arrays_under(f"{number}/", arrays)
            members[name] = self._rebuild(member, Encoder.from_json(member["encoder"]), own)
        saved = description["inputs"]
        inputs = MetaInputs(saved["models"], saved["features"], Encoder.from_json(saved["encoder"]))
        self._assemble(members, arrays["calibration"], inputs, from_bytes(arrays["booster"]), arrays["final"])


def _typed(X: pd.DataFrame, columns: list[str], numeric: list[str]) -> pd.DataFrame:
    """Amounts as floats and all else as categories, which is how the stacker tells them apart."""
    require_columns(X, [*columns, *numeric])
    return pd.DataFrame(
        {name: (as_numbers if name in numeric else as_text)(X[name]).array for name in columns}
    )


def _spanning(first: Encoder, second: Encoder) -> Encoder:
    """An encoder that tells apart all values that either does. Gaps take the later one's median."""
    vocabularies, scales = dict(first.vocabularies), dict(first.scales)
    for name, values in second.vocabularies.items():
        vocabularies[name] = vocabularies[name].union(values)
    for name, (low, high, median) in second.scales.items():
        scales[name] = (min(low, scales[name][0]), max(high, scales[name][1]), median)
    return Encoder(vocabularies, scales)
