"""The ranking terms that read text: relevance, sentiment, likeness between ads, and the paper's cosine."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import softmax
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ctr_helpers.rerank.embedders import Embed, Vectors, similarity
from ctr_helpers.rerank.pool import Ad
from ctr_helpers.rerank.profile import Entry

FIELD_TEMPERATURE = 0.1  # a field that fits the pool better by this much cosine counts e times as much
CLEAR_MATCH = 0.3  # below this similarity, a reason names no entry


def standardise(values: np.ndarray) -> np.ndarray:
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-6 else np.zeros(len(values))


def sentiment(ads: Sequence[Ad]) -> np.ndarray:
    """VADER's compound score of each ad, from -1 to 1."""
    analyser = SentimentIntensityAnalyzer()
    return np.array([analyser.polarity_scores(ad.text)["compound"] for ad in ads])


class Meanings:
    """A pool's ads as vectors: the mean of the text's and the category's, which is short but clean."""

    def __init__(self, ads: Sequence[Ad], embed: Embed) -> None:
        self.ads, self.embed = ads, embed
        self.vectors = (embed([ad.text for ad in ads]) + embed([ad.category or ad.text for ad in ads])) / 2
        squares = self.vectors**2 if isinstance(self.vectors, np.ndarray) else self.vectors.power(2)
        self._lengths = np.sqrt(np.asarray(squares.sum(axis=1)).ravel()).clip(1e-9)
        self.likeness = lru_cache(256)(self._likeness)  # the same few ads lead many lists

    def _likeness(self, index: int) -> np.ndarray:
        """The cosine between one ad and every ad."""
        return similarity(self.vectors, self.vectors[[index]])[:, 0] / (self._lengths * self._lengths[index])

    def relevance(self, entries: Sequence[Entry]) -> tuple[np.ndarray, list[Entry | None]]:
        """Each ad's relevance in standard deviations, and the entry that it clearly matches, if any.

        A field scores an ad by its closest entry. Fields count by how well their entries match anything
        in the pool, so what someone shops for outweighs their browser, and no field needs naming.
        """
        entries = [entry for entry in entries if not entry.is_dislike]
        if not entries:
            return np.zeros(len(self.ads)), [None] * len(self.ads)
        close = similarity(self.vectors, self.embed([entry.topic for entry in entries]))  # (ads, entries)
        _, field_of = np.unique([entry.field for entry in entries], return_inverse=True)
        fields = [close[:, field_of == field] for field in range(field_of.max() + 1)]
        weights = softmax([field.max(axis=0).mean() / FIELD_TEMPERATURE for field in fields])
        scores = np.column_stack([field.max(axis=1) for field in fields]) @ weights
        clear = close >= CLEAR_MATCH
        best = (close * weights[field_of] * clear).argmax(axis=1)
        matches = [entries[i] if clear[ad, i] else None for ad, i in enumerate(best.tolist())]
        return standardise(scores), matches

    @cached_property
    def _whole_ads(self) -> Vectors:
        return self.embed([f"{ad.category}. {ad.text}" if ad.category else ad.text for ad in self.ads])

    def literal_cosine(self, fields: Mapping[str, str]) -> np.ndarray:
        """Paper A's formula: one cosine between the whole profile and the whole ad."""
        profile = ". ".join(f"{name}: {value}" for name, value in fields.items())
        return similarity(self._whole_ads, self.embed([profile]))[:, 0]
