"""The ranking terms that read text: relevance, sentiment, likeness between ads, and the paper's cosine."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import softmax
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ctr_helpers.rerank.embedders import Embed, Vectors, similarity
from ctr_helpers.rerank.pool import Ad
from ctr_helpers.rerank.profile import Entry
from ctr_helpers.rerank.topics import stems

FIELD_TEMPERATURE = 0.1  # a field that fits the pool better by this much cosine counts e times as much
# The cosine between an entry and an ad's text above which a fit is claimed. Notebook 06 measures how often
# such a claim is wrong. Gemini's is not measured, so there an entry must name the ad's category.
CLEAR_FIT = {"minilm": 0.45, "tfidf": 0.3, "gemini": np.inf}


def standardise(values: np.ndarray) -> np.ndarray:
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-6 else np.zeros(len(values))


def sentiment(texts: Iterable[str]) -> np.ndarray:
    """VADER's compound score of each text, from -1 to 1."""
    analyser = SentimentIntensityAnalyzer()
    return np.array([analyser.polarity_scores(text)["compound"] for text in texts])


class Meanings:
    """A pool's ads as vectors: the mean of the text's and the category's, which is short but clean."""

    def __init__(self, ads: Sequence[Ad], embed: Embed, clear_fit: float = np.inf) -> None:
        self.ads, self.embed, self.clear_fit = ads, embed, clear_fit
        self.texts = embed([ad.text for ad in ads])
        self.vectors = (self.texts + embed([ad.category or ad.text for ad in ads])) / 2
        squares = self.vectors**2 if isinstance(self.vectors, np.ndarray) else self.vectors.power(2)
        self._lengths = np.sqrt(np.asarray(squares.sum(axis=1)).ravel()).clip(1e-9)
        self.likeness = lru_cache(256)(self._likeness)  # the same few ads lead many lists

    def _likeness(self, index: int) -> np.ndarray:
        """The cosine between one ad and every ad."""
        return similarity(self.vectors, self.vectors[[index]])[:, 0] / (self._lengths * self._lengths[index])

    def relevance(self, entries: Sequence[Entry], impersonal: np.ndarray) -> np.ndarray:
        """Each ad's relevance in standard deviations. An `impersonal` ad counts as fitting nothing.

        A field scores an ad by its closest entry. Fields count by how well their entries match anything
        in the pool, so what someone shops for outweighs the films that they watch.
        """
        if not entries or impersonal.all():
            return np.zeros(len(self.ads))
        close = similarity(self.vectors, self.embed([entry.topic for entry in entries]))[~impersonal]
        _, field_of = np.unique([entry.field for entry in entries], return_inverse=True)
        fields = [close[:, field_of == field] for field in range(field_of.max() + 1)]
        weights = softmax([field.max(axis=0).mean() / FIELD_TEMPERATURE for field in fields])
        scores = standardise(np.column_stack([field.max(axis=1) for field in fields]) @ weights)
        relevance = np.full(len(self.ads), scores.min())
        relevance[~impersonal] = scores
        return relevance

    def best_first(self, entries: Sequence[Entry]) -> list[Entry]:
        """By how well each matches anything in the pool, for a writer that reads only the first few."""
        if len(entries) < 2:
            return list(entries)
        best = similarity(self.vectors, self.embed([entry.topic for entry in entries])).max(axis=0)
        return [entries[index] for index in np.argsort(-best, kind="stable")]

    def fits(self, entries: Sequence[Entry], shown: Sequence[int]) -> list[Entry | None]:
        """For each of these ads, the entry that names its category or is clearly close to its text."""
        if not (entries and len(shown)):
            return [None] * len(shown)
        close = similarity(self.texts[list(shown)], self.embed([entry.topic for entry in entries]))
        matches: list[Entry | None] = []
        for index, row in zip(shown, close, strict=True):
            category = stems(self.ads[index].category)
            fitting = [
                entry
                for entry, cosine in zip(entries, row, strict=True)
                if cosine >= self.clear_fit or stems(entry.topic) == category
            ]
            # What the person said comes before the page that they are on.
            matches.append(min(fitting, key=lambda e: (e.is_page, -row[entries.index(e)]), default=None))
        return matches

    @cached_property
    def _whole_ads(self) -> Vectors:
        return self.embed([f"{ad.category}. {ad.text}" if ad.category else ad.text for ad in self.ads])

    def literal_cosine(self, fields: Mapping[str, str]) -> np.ndarray:
        """Paper A's formula: one cosine between the whole profile and the whole ad."""
        profile = ". ".join(f"{name}: {value}" for name, value in fields.items())
        return similarity(self._whole_ads, self.embed([profile]))[:, 0]
