"""Texts to unit vectors: MiniLM, Gemini or TF-IDF."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ctr_helpers.embedding import sentence_embedder
from ctr_helpers.errors import InputError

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


def make_embedder(name: str, corpus: Sequence[str], cache_dir: Path | None) -> Embed:
    if name == "tfidf":
        return tfidf(corpus)
    if name == "minilm":
        return sentence_embedder(name)
    if name == "gemini":
        from ctr_helpers.rerank.writers.gemini_client import GeminiClient

        return GeminiClient(cache_dir=cache_dir).embed
    raise InputError(f"Unknown embedder {name!r}: choose minilm, tfidf or gemini.")
