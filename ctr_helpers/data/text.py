"""Free text as fields: a click score from its words and meaning, its topic, and its likeness to others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ctr_helpers.data.personal import hashed
from ctr_helpers.data.text_ridge import fit_ridge
from ctr_helpers.embedding import sentence_embedder
from ctr_helpers.errors import InputError

TFIDF = "tfidf"  # the embedder that needs no download
SLOTS = 2**16  # words, and pieces of words, are hashed into this many each, so that none is stored
LONGEST = 2000  # characters that are read of a text
MOST_EMBEDDED = 100_000
MOST_TOPICS, TEXTS_A_TOPIC = 24, 6
TEXT_ARRAYS = ("idf", "weights", "topics", "seen", "scores")


def _counts(texts: list[str]) -> list[sparse.csr_matrix]:
    """Of words and word pairs, and of pieces of words."""
    from sklearn.feature_extraction.text import HashingVectorizer

    shared = {"n_features": SLOTS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    words = HashingVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[?!%$€£]", **shared)
    pieces = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared)
    return [counter.transform([text[:LONGEST] for text in texts]) for counter in (words, pieces)]


def _tfidf(counts: list[sparse.csr_matrix], idf: np.ndarray) -> list[sparse.csr_matrix]:
    from sklearn.preprocessing import normalize

    for own, weights in zip(counts, idf, strict=True):
        own.data = (1 + np.log(own.data)) * weights[own.indices]
    return [normalize(own) for own in counts]


def _embedded(texts: list[str], embedder: str) -> np.ndarray:
    if embedder == TFIDF:
        return np.empty((len(texts), 0), np.float32)
    return sentence_embedder(embedder)([text[:LONGEST] for text in texts])


def _keys(texts: list[str]) -> np.ndarray:
    return np.array([int(digest, 16) for digest in hashed(texts)], np.uint64)


@dataclass(frozen=True, eq=False, repr=False)
class TextModel:
    embedder: str
    idf: np.ndarray  # (2, SLOTS)
    weights: np.ndarray  # of the words, the pieces and the embedding
    topics: np.ndarray  # the centres of clusters of the training texts
    seen: np.ndarray  # those texts' hashes
    scores: np.ndarray  # and their scores from fits that left them out, as the click model saw them

    @classmethod
    def fit(
        cls, column: pd.Series, y: np.ndarray, count: np.ndarray, groups: np.ndarray | None, embedder: str
    ) -> Self:
        from sklearn.cluster import KMeans

        has_text = column.notna().to_numpy()
        text, distinct = pd.factorize(column[has_text].array)
        texts = list(distinct)
        if not texts:
            raise InputError(f"{column.name!r} has no text in the training rows. Pass --drop {column.name}.")
        if embedder != TFIDF and len(texts) > MOST_EMBEDDED:
            raise InputError(
                f"{column.name!r} holds {len(texts):,} different texts, and a sentence embedder takes at most"
                f" {MOST_EMBEDDED:,}. Pass --embedder {TFIDF}, --rows N or --drop {column.name}."
            )
        counts = _counts(texts)
        idf = np.stack([1 + np.log((1 + len(texts)) / (1 + own.getnnz(axis=0))) for own in counts])
        words, pieces = _tfidf(counts, idf.astype(np.float32))
        dense = _embedded(texts, embedder)
        group = np.zeros(len(text), int) if groups is None else pd.factorize(groups[has_text])[0]
        terms = sparse.hstack([words, pieces], format="csr")
        weights, scores = fit_ridge(terms, dense, text, group, y[has_text], count[has_text])
        clusters = KMeans(
            int(np.clip(len(texts) // TEXTS_A_TOPIC, 1, MOST_TOPICS)), max_iter=20, random_state=0
        )
        topics = clusters.fit(pieces if embedder == TFIDF else dense).cluster_centers_
        idf, weights, topics = (array.astype(np.float32) for array in (idf, weights, topics))
        return cls(embedder, idf, weights, topics, _keys(texts), scores)

    @cached_property
    def _seen(self) -> pd.Index:
        return pd.Index(self.seen)

    def score(self, texts: list[str]) -> np.ndarray:
        """In log-odds, against other texts of the same group."""
        at = self._seen.get_indexer(_keys(texts))
        scores = self.scores[at]
        if new := [text for text, position in zip(texts, at, strict=True) if position < 0]:
            terms = sparse.hstack(_tfidf(_counts(new), self.idf), format="csr")
            by_meaning = _embedded(new, self.embedder) @ self.weights[2 * SLOTS :].astype(float)
            scores[at < 0] = terms @ self.weights[: 2 * SLOTS].astype(float) + by_meaning
        return scores

    def topic(self, texts: list[str]) -> list[str]:
        if not texts:
            return []
        nearness = self._vectors(texts) @ self.topics.T - np.square(self.topics).sum(axis=1) / 2
        return [f"topic {number}" for number in np.asarray(nearness).argmax(axis=1)]

    def likeness(
        self, texts: list[str], others: list[str], text: np.ndarray, other: np.ndarray
    ) -> np.ndarray:
        """The cosine of `texts[text]` with `others[other]`, pair by pair."""
        if not len(text):
            return np.empty(0)
        left, right, cosines = self._vectors(texts), self._vectors(others), []
        for part in np.array_split(np.arange(len(text)), 1 + len(text) // 20_000):
            first, second = left[text[part]], right[other[part]]
            products = first.multiply(second) if sparse.issparse(first) else first * second
            cosines.append(np.asarray(products.sum(axis=1)).ravel())
        return np.concatenate(cosines).astype(float)

    def _vectors(self, texts: list[str]) -> Any:
        if self.embedder == TFIDF:
            return _tfidf(_counts(texts), self.idf)[1]
        return _embedded(texts, self.embedder)
