"""Every model by its name: "auto", "ensemble", "logistic", "xgboost", "dcn_v2", "dcn_v2_tr" and so on."""

from dataclasses import fields
from typing import Any

from ctr_helpers.ensemble.auto import AutoClassifier
from ctr_helpers.ensemble.softmax import SoftmaxEnsemble
from ctr_helpers.errors import InputError, nearest
from ctr_helpers.models import MODELS
from ctr_helpers.training import (
    CTRClassifier,
    Estimator,
    LinearClassifier,
    RateTreeClassifier,
    TreeClassifier,
)

OTHERS: dict[str, tuple[str, type[Estimator]]] = {
    "auto": ("Auto", AutoClassifier),
    "ensemble": ("Ensemble", CTRClassifier),
    "logistic": ("Logistic regression", LinearClassifier),
    "xgboost": ("XGBoost", TreeClassifier),
    "xgboost_rates": ("XGBoost on rates", RateTreeClassifier),
}


def model_title(name: str) -> str:
    titles = {key: title for key, (title, _) in OTHERS.items()}
    titles |= {key: model.title for key, model in MODELS.items()}
    titles |= {f"{key}_tr": f"{model.title}-TR" for key, model in MODELS.items()}
    if name not in titles:
        raise InputError(f"Unknown model {name!r}.{nearest(name, titles)} Choose from {', '.join(titles)}.")
    return titles[name]


def make_model(name: str, **settings: Any) -> Estimator:
    """An unfitted estimator. For "ensemble", network settings such as `hidden` go to every member."""
    model_title(name)
    kind: Any = OTHERS[name][1] if name in OTHERS else CTRClassifier
    valid = [field.name for field in fields(kind) if field.name != "model"] + ["models"] * (
        name == "ensemble"
    )
    for key in settings:
        if key not in valid:
            raise InputError(f"{name} has no setting {key!r}.{nearest(key, valid)}")
    if name == "ensemble":
        own = {
            field.name: settings.pop(field.name)
            for field in fields(SoftmaxEnsemble)
            if field.name in settings
        }
        return SoftmaxEnsemble(**own, settings=settings)
    if name in OTHERS:
        return kind(**settings)
    settings.setdefault("attention", name.endswith("_tr"))
    return CTRClassifier(name.removesuffix("_tr"), **settings)
