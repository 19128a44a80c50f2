"""One architecture a file: embeddings in, logits out. To add one, write its file and list it here."""

from importlib import import_module

from ctr_helpers.errors import InputError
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
MODELS: dict[str, type[Architecture]] = {
    file: getattr(import_module(f"{__name__}.{file}"), name) for file, name in CLASS_IN_FILE.items()
}
if len({vars(model).get("title") for model in MODELS.values()} - {None}) < len(MODELS):
    raise InputError("Give each architecture a `title` of its own: tables tell models apart by it.")
