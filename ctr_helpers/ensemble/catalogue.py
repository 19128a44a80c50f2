"""Every model by its name: "auto", "ensemble", "logistic", "xgboost", "dcn_v2", "dcn_v2_tr" and so on."""

from dataclasses import fields
from typing import Any, NamedTuple

from ctr_helpers.ensemble.auto import AutoClassifier
from ctr_helpers.ensemble.softmax import PAPER_A_MODELS, SoftmaxEnsemble
from ctr_helpers.ensemble.stack import StackClassifier
from ctr_helpers.errors import InputError, nearest, suggestion
from ctr_helpers.models import MODELS, portable
from ctr_helpers.models.attention import Attention
from ctr_helpers.training import (
    CTRClassifier,
    Estimator,
    HierarchicalClassifier,
    LinearClassifier,
    RateTreeClassifier,
    TreeClassifier,
)

OTHERS: dict[str, tuple[str, type[Estimator]]] = {
    "auto": ("Auto", AutoClassifier),
    "ensemble": ("Ensemble", SoftmaxEnsemble),
    "stack": ("Stack", StackClassifier),
    "hierarchical": ("Hierarchical", HierarchicalClassifier),
    "logistic": ("Logistic regression", LinearClassifier),
    "xgboost": ("XGBoost", TreeClassifier),
    "xgboost_rates": ("XGBoost on rates", RateTreeClassifier),
}
# What each kind of attention adds to a network's name, and to its title.
ENDINGS: dict[Attention, tuple[str, str]] = {
    False: ("", ""),
    True: ("_tr", "-TR"),
    "mean": ("_mean", "-mean"),
    "normalised": ("_normalised", "-norm"),
}


class ModelName(NamedTuple):
    name: str
    title: str
    architecture: str | None = None  # a key of `MODELS`, for a network
    attention: Attention = False


def variant_name(architecture: str, attention: Attention) -> str:
    return architecture + ENDINGS[attention][0]


def model_names() -> dict[str, ModelName]:
    names = {name: ModelName(name, title) for name, (title, _) in OTHERS.items()}
    for architecture, kind in MODELS.items():
        for attention, (ending, title_ending) in ENDINGS.items():
            name = architecture + ending
            names[name] = ModelName(name, kind.title + title_ending, architecture, attention)
    return names


def parse_model(name: str) -> ModelName:
    """A model's name or title, in any case."""
    names, wanted = model_names(), str(name).strip().casefold()
    if wanted in names:
        return names[wanted]
    for model in names.values():
        if model.title.casefold() == wanted:
            return model
    raise InputError(
        f"Unknown model {name!r}.{suggestion(wanted, names)} Choose from {', '.join([*OTHERS, *MODELS])}."
        " A network's name may end in _tr, _mean or _normalised."
    )


def model_title(name: str) -> str:
    return parse_model(name).title


def make_model(name: str, **settings: Any) -> Estimator:
    """An unfitted estimator. For "ensemble", network settings such as `hidden` go to every member."""
    model = parse_model(name)
    network = [field.name for field in fields(CTRClassifier) if field.name != "model"]
    if model.architecture:
        _check_names(model.name, settings, network)
        settings.setdefault("attention", model.attention)
        return CTRClassifier(portable(model.architecture), **settings)

    kind: Any = OTHERS[model.name][1]
    own = [field.name for field in fields(kind)]
    if kind is not SoftmaxEnsemble:
        _check_names(model.name, settings, own)
        return kind(**settings)

    _check_names(model.name, settings, ["models", *network])
    models = [portable(member) for member in settings.pop("models", PAPER_A_MODELS)]
    shared = {key: settings.pop(key) for key in own if key in settings}
    return SoftmaxEnsemble(models=models, settings=settings, **shared)


def _check_names(model: str, settings: dict[str, Any], valid: list[str]) -> None:
    for key in settings:
        if key not in valid:
            raise InputError(f"{model} has no setting {key!r}.{nearest(key, valid)}")
