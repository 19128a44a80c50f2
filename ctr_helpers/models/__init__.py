"""One architecture a file: embeddings in, logits out. To add one, write its file and list it here."""

import re
from importlib import import_module

from ctr_helpers.errors import InputError, suggestion
from ctr_helpers.models.layers import Architecture

CLASS_IN_FILE = {
    "dcn_v2": "DCNv2",
    "difm": "DIFM",
    "fibinet": "FiBiNET",
    "mmoe": "MMOE",
    "dnn": "ResidualDNN",
    "deepfm": "DeepFM",
    "gdcn": "GDCN",
}
MODELS: dict[str, type[Architecture]] = {}
TAKEN = re.compile(r"auto|ensemble|stack|hierarchical|logistic|xgboost(_rates)?|.*_(tr|mean|normalised)")


def register(name: str, cls: type[Architecture]) -> None:
    """Make an architecture known by `name`, as the listed ones are. A later call replaces it."""
    if not (isinstance(cls, type) and issubclass(cls, Architecture)):
        raise InputError(f"{cls!r} is not a subclass of ctr_helpers.models.Architecture.")
    name = name.casefold()
    if not re.fullmatch(r"[a-z]\w*", name, re.ASCII):
        raise InputError(
            f"A model's name holds letters, digits and _, and starts with a letter: not {name!r}."
        )
    if TAKEN.fullmatch(name) or (name in CLASS_IN_FILE and name in MODELS):
        raise InputError(f"The name {name!r} already means another model. Choose a new one.")
    if "title" not in vars(cls):
        cls.title = cls.__name__
    for other, known in MODELS.items():
        if other != name and known.title.casefold() == cls.title.casefold():
            raise InputError(f"{other} has the title {cls.title!r} too. Tables tell models apart by it.")
    cls.saved_as = name
    MODELS[name] = cls


def architecture_of(model: str | type[Architecture]) -> type[Architecture]:
    if not isinstance(model, str):
        return model
    if model.casefold() not in MODELS:
        raise InputError(
            f"Unknown model {model!r}.{suggestion(model, MODELS)} Choose from {', '.join(MODELS)},"
            " or register your own with ctr_helpers.register."
        )
    return MODELS[model.casefold()]


def name_of(model: str | type) -> str:
    if isinstance(model, str):
        return model.casefold()
    if "saved_as" not in vars(model):
        raise InputError(
            f"{model.__name__} has no name yet. Call ctr_helpers.register(name, {model.__name__})."
        )
    return vars(model)["saved_as"]


def portable(model: str | type[Architecture]) -> str | type[Architecture]:
    """A listed architecture's name, or a registered one's class: another process knows only the list."""
    cls = architecture_of(model)
    return name_of(cls) if name_of(cls) in CLASS_IN_FILE else cls


for file, class_name in CLASS_IN_FILE.items():
    register(file, getattr(import_module(f"{__name__}.{file}"), class_name))
