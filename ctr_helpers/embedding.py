"""Sentences to unit vectors, and the exact revision of every model that the package downloads."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from ctr_helpers.errors import InputError

Embed = Callable[[Sequence[str]], np.ndarray]

MINILM = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers' model, exported to ONNX
MPNET = "sentence-transformers/all-mpnet-base-v2"
REVISIONS = {
    MINILM: "751bff37182d3f1213fa05d7196b954e230abad9",
    MPNET: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
}
BATCH = 32
REMEMBERED_TEXTS = 50_000


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)).astype(np.float32)


def _minilm_file(name: str) -> str:
    from huggingface_hub import hf_hub_download

    with suppress(FileNotFoundError):  # a pinned file never changes, so a copy on disk needs no connection
        return hf_hub_download(MINILM, name, revision=REVISIONS[MINILM], local_files_only=True)
    return hf_hub_download(MINILM, name, revision=REVISIONS[MINILM])


def _minilm() -> Embed:
    """Through ONNX Runtime, which starts in a fraction of the time that importing transformers takes."""
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_minilm_file("tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # or it slows the click model
    session = onnxruntime.InferenceSession(_minilm_file("onnx/model.onnx"), options, ["CPUExecutionProvider"])

    def encode(texts: Sequence[str]) -> np.ndarray:
        encoded = [tokenizer.encode(text) for text in texts]
        for item in encoded:
            item.pad(max(map(len, encoded)))
        ids = np.array([item.ids for item in encoded], np.int64)
        mask = np.array([item.attention_mask for item in encoded], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        return (session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)

    return encode


def _sentence_transformer(name: str) -> Embed:
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    model = SentenceTransformer(
        name, revision=REVISIONS.get(name), device="cpu", model_kwargs={"use_safetensors": True}
    )
    return lambda texts: np.asarray(model.encode(list(texts), show_progress_bar=False))


@cache
def sentence_embedder(name: str) -> Embed:
    """`minilm`, `mpnet`, or a sentence-transformers name or folder.

    It is loaded once a process, remembers its vectors, and may be called from any thread.
    """
    try:
        encode = _minilm() if name == "minilm" else _sentence_transformer(MPNET if name == "mpnet" else name)
    except Exception as error:  # the hub's client raises many unrelated types
        raise InputError(
            f"Could not load the embedder {name!r} ({type(error).__name__}). Check its name and the "
            "connection, or use TF-IDF, which needs no download: --embedder tfidf, or `embedder: tfidf` in a "
            "params file or under a survey design's `site`."
        ) from error
    known: dict[str, np.ndarray] = {}
    lock = threading.Lock()

    def embed(texts: Sequence[str]) -> np.ndarray:
        with lock:
            if len(known) > REMEMBERED_TEXTS:
                known.clear()
            new = sorted((text for text in dict.fromkeys(texts) if text not in known), key=len)
            for start in range(0, len(new), BATCH):  # texts of like length need little padding
                batch = new[start : start + BATCH]
                known.update(zip(batch, _unit(encode(batch)), strict=True))
            return np.stack([known[text] for text in texts])

    return embed
