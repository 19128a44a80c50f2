"""Every parameter of a run: a profile from params/, with overrides on top."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import ValidationError, model_validator

from ctr_helpers.data import FEATURE_SETS
from ctr_helpers.data.datasets import DATASETS
from ctr_helpers.ensemble import make_model
from ctr_helpers.errors import InputError, nearest
from ctr_helpers.jobs import fingerprint
from ctr_helpers.models import MODELS
from ctr_helpers.study.folders import bundled
from ctr_helpers.study.params.common import Common, CustomLog, Placement
from ctr_helpers.study.params.paper_a import PaperA
from ctr_helpers.study.params.reranking import Reranking
from ctr_helpers.study.params.stacking import Stacking
from ctr_helpers.study.params.user_study import UserStudy

PUBLISHED_AS = {"paper": "reference", "grid": "reference-grid"}


class Params(UserStudy, Reranking, Stacking, PaperA, Common):
    def identity(self) -> dict[str, Any]:
        """The values that decide a run's results."""
        return self.model_dump(mode="json", exclude=set(Placement.model_fields))

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        logs = ["simulated", *DATASETS]
        own = [self.log.name] if self.log else []
        networks = [f"{name}{suffix}" for name in MODELS for suffix in ("", "_tr")]
        for key, names, valid in (
            ("datasets", self.datasets, logs),
            ("sample_rows", self.sample_rows, logs + own),
            ("models", self.models, list(MODELS)),
            ("stopping_models", self.stopping_models, list(MODELS)),
            ("curve_models", self.curve_models, list(MODELS)),
            ("stack_models", self.stack_models, [*networks, "logistic", "xgboost"]),
            ("order_models", self.order_models, [*networks, "logistic", "xgboost"]),
            ("feature_sets", self.feature_sets, FEATURE_SETS),
            ("tuned", self.tuned, ["default", *logs, *own]),
            ("tuned", {model for models in self.tuned.values() for model in models}, list(MODELS)),
        ):
            if len(set(names)) < len(names):
                raise ValueError(f"Parameter {key!r} names something twice.")
            for name in names:
                if name not in valid:
                    raise ValueError(f"Parameter {key!r} cannot name {name!r}.{nearest(name, valid)}")
        for models in self.tuned.values():
            for model, settings in models.items():
                make_model(model, **settings).check_settings()
        return self


def load_params(root: Path, overrides: Mapping[str, Any]) -> tuple[Params, str, dict[str, Any]]:
    """The parameters, the run's name, and the values that differ from the profile and so add a suffix."""
    name = str(overrides.get("profile", "demo"))
    profile = _read_profile(root, name)
    params, unchanged = _validate(overlay(profile, overrides)), _validate(profile).identity()
    changed = {key: value for key, value in params.identity().items() if value != unchanged[key]}
    if params.publish:
        if name not in PUBLISHED_AS or changed:
            raise InputError(
                "Only the `paper` profile, or `grid`, with no setting changed, can be published."
            )
        return params, PUBLISHED_AS[name], changed
    if changed:
        name += f"-{fingerprint(changed)[:8]}"
    return params, name, {key: value for key, value in changed.items() if key in overrides}


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} should hold `key: value` lines, starting with `profile: ...`.")
    return values


def _read_profile(root: Path, name: str, *derived: str) -> dict[str, Any]:
    files = {path.stem: path for home in (bundled(), root) for path in (home / "params").glob("*.yaml")}
    if name not in files:
        raise InputError(f"There is no profile {name!r}.{nearest(name, files)}")
    values = read_yaml(files[name])
    base = str(values.get("profile", name))
    if base in derived:
        raise InputError(f"The profiles {name!r} and {base!r} build on each other.")
    below = {} if base == name else _read_profile(root, base, name, *derived)
    return overlay(below, values) | {"profile": name}


def overlay(base: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` on top of `base`, where they also beat the settings that a search chose."""
    merged, tuned = base | dict(values), _validate(base).tuned
    given = {key for key, value in values.items() if value is not None}
    if "tuned" in values:  # `papermill -f` passes all of a profile, so only what differs is an override
        if values["tuned"] != base.get("tuned"):
            return merged
        given = {key for key in given if values[key] != base.get(key)}
    for models in tuned.values():
        for model, chosen in models.items():
            models[model] = {key: value for key, value in chosen.items() if key not in given}
    return merged | {"tuned": tuned} if tuned else merged


def _validate(values: dict[str, Any]) -> Params:
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        valid = (CustomLog if key.startswith("log.") else Params).model_fields
        return f"Unknown parameter {key!r}.{nearest(str(problem['loc'][-1]), valid)}"
    cause = problem["msg"].removeprefix("Value error, ")
    return f"Parameter {key!r} cannot be {problem['input']!r}: {cause}." if key else cause
