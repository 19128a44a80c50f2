"""Texts to unit vectors: MiniLM, Gemini or TF-IDF."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ctr_helpers.errors import InputError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_REMEMBERED_TEXTS = 50_000

Vectors = Any  # one row a text: a NumPy array, or a SciPy sparse matrix
Embed = Callable[[Sequence[str]], Vectors]


def similarity(many: Vectors, few: Vectors) -> np.ndarray:
    """Dot products, (many, few)."""
    if isinstance(many, np.ndarray):
        # After `@`, BLAS threads keep spinning and halve the click model's speed.
        return np.einsum("md,fd->mf", many, few)
    return (many @ few.T).toarray()


def tfidf(corpus: Sequence[str]) -> Embed:
    """Pieces of words, so that "pet" meets "pets"; hashed, so that words which no ad has still count."""
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    counter = HashingVectorizer(
        analyzer="char_wb", ngram_range=(4, 5), n_features=2**18, alternate_sign=False, norm=None
    )
    weighting = TfidfTransformer(sublinear_tf=True).fit(counter.transform(corpus))
    return lambda texts: weighting.transform(counter.transform(texts))


@cache
def minilm(name: str = MINILM) -> Embed:
    """Loaded once a process. Profiles repeat their entries, so vectors are remembered."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        model = SentenceTransformer(name, device="cpu")
    except Exception as error:  # the hub's client raises many unrelated types
        raise InputError(
            f"Could not load {name}, a 92 MB download ({type(error).__name__}). Check the connection, or use "
            "TF-IDF, which needs no download: --embedder tfidf, or `embedder: tfidf` in a params file or "
            "under a survey design's `site`."
        ) from error
    known: dict[str, np.ndarray] = {}
    lock = threading.Lock()  # a tokenizer serves one thread at a time

    def embed(texts: Sequence[str]) -> np.ndarray:
        with lock:
            if len(known) > _REMEMBERED_TEXTS:
                known.clear()
            if new := [text for text in dict.fromkeys(texts) if text not in known]:
                vectors = model.encode(new, normalize_embeddings=True, show_progress_bar=False)
                known.update(zip(new, vectors, strict=True))
            return np.stack([known[text] for text in texts])

    return embed


def make_embedder(name: str, corpus: Sequence[str], cache_dir: Path | None) -> Embed:
    if name == "tfidf":
        return tfidf(corpus)
    if name == "minilm":
        return minilm()
    if name == "gemini":
        from ctr_helpers.rerank.writers.gemini_client import GeminiClient

        return GeminiClient(cache_dir=cache_dir).embed
    raise InputError(f"Unknown embedder {name!r}: choose minilm, tfidf or gemini.")
