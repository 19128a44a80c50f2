"""One architecture a file: embeddings in, logits out. To add one, write its file and list it here."""

from ctr_helpers.models import dcn_v2, deepfm, difm, dnn, fibinet, gdcn, mmoe
from ctr_helpers.models.layers import Architecture

MODELS: dict[str, type[Architecture]] = {
    "dcn_v2": dcn_v2.DCNv2,
    "difm": difm.DIFM,
    "fibinet": fibinet.FiBiNET,
    "mmoe": mmoe.MMOE,
    "dnn": dnn.ResidualDNN,
    "deepfm": deepfm.DeepFM,
    "gdcn": gdcn.GDCN,
}
