"""Whether one text follows from another, by a small model trained on that question."""

import threading
from functools import cache, lru_cache
from typing import Any

from ctr_helpers.embedding import REVISIONS
from ctr_helpers.errors import InputError

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_lock = threading.Lock()  # a tokenizer serves one thread at a time


@cache
def _loaded() -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISIONS[MODEL])
        network = AutoModelForSequenceClassification.from_pretrained(
            MODEL, revision=REVISIONS[MODEL], use_safetensors=True
        )
    except Exception as error:  # the hub's client raises many unrelated types
        raise InputError(
            f"Could not load {MODEL}, a 290 MB download that checks a language model's text "
            f"({type(error).__name__}). Check the connection, or use --writer template."
        ) from error
    return tokenizer, network


@lru_cache(maxsize=50_000)
def entailment(premise: str, claim: str) -> float:
    """The probability that `claim` is true if `premise` is."""
    import torch

    with _lock, torch.inference_mode():
        tokenizer, network = _loaded()
        logits = network(
            **tokenizer(premise, claim, truncation=True, max_length=512, return_tensors="pt")
        ).logits
    return float(logits.softmax(dim=1)[0, network.config.label2id["entailment"]])
