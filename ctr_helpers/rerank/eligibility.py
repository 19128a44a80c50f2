"""Which ads a person may be shown. It is settled before anything is ranked."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ctr_helpers.embedding import sentence_embedder
from ctr_helpers.errors import InputError
from ctr_helpers.rerank.pool import Ad, AdPool
from ctr_helpers.rerank.profile import Profile
from ctr_helpers.rerank.topics import EXAMPLES, Closeness, closeness, phrases, spelt_topics, stems

ADULT = 18
# Cosines with the nearest example. A whole ad is further from any example than a category is.
CATEGORY, RESTRICTED_TEXT, SENSITIVE_TEXT, EVERYDAY_TEXT = 0.5, 0.35, 0.42, 0.25
AGAINST_CATEGORY = 0.08  # the lead by which a text overrules a harmless category
DISLIKED = 0.36  # between a dislike and an ad's text and category

# "21+ only" and "over 18s", but not "25+ shades".
_AGE_LIMIT = re.compile(
    r"(?<![\w$£€.,])(18|19|21|25) ?"
    r"(?:\+(?! ?(?!only|and|to\b|t&c|terms)(?-i:[a-z]))|(?:years? )?(?:and|or) (?:over|older))"
    r"|\b(?:over[- ](?=\d\d(?:'?s| only))|must be (?:over |at least |aged )?)(18|19|21|25)(?!\d)",
    re.I,
)


@dataclass(frozen=True)
class Rating:
    """What an ad is about, as its own columns say or else as its category and text suggest."""

    restricted: str = ""  # a topic
    sensitive: str = ""
    everyday: str = ""
    min_age: int = 0
    harmless: bool = False  # known to be, and not just never found to be restricted


def _declared(value: str, inferred: str) -> str:
    if value.lower() in ("no", "false", "0"):
        return ""
    if value.lower() in ("yes", "true", "1"):
        return inferred or "other"
    return next(iter(spelt_topics(value, "restricted")), value.lower()) or inferred


def _inferred(kind: str, ad: Ad, category: Closeness, text: Closeness) -> str:
    if spelt := spelt_topics(f"{ad.category} . {ad.text}", kind):
        return spelt[0]
    if category.leads(kind, CATEGORY, 0.05):
        return category.topic[kind]
    if kind == "restricted":
        has_other_category = any(category.leads(other, CATEGORY) for other in ("everyday", "sensitive"))
        found = text.leads(kind, RESTRICTED_TEXT, AGAINST_CATEGORY if has_other_category else -0.02)
    else:
        found = text.leads(kind, SENSITIVE_TEXT, 0.03)
    return text.topic[kind] if found else ""


def _everyday(ad: Ad, category: Closeness, text: Closeness) -> str:
    """A category must be known word for word, or by meaning."""
    spelt = spelt_topics(ad.category or ad.text, "everyday")
    if spelt and all(phrase.kind for phrase in phrases(ad.category)):
        return spelt[0]
    close, least = (category, CATEGORY) if ad.category else (text, EVERYDAY_TEXT)
    return close.topic["everyday"] if close.leads("everyday", least, 0.03) else ""


def _bears_out(ad: Ad, topic: str, text: Closeness, by_meaning: bool) -> bool:
    """Whether the text agrees that the ad is everyday: "Gifts" may hold whisky, and "Sports" bets."""
    if by_meaning:
        return text.cosine["restricted"] <= max(EVERYDAY_TEXT, text.cosine["everyday"] - 0.05)
    return spelt_topics(ad.text, "everyday").count(topic) >= (1 if ad.category else 2)


def rate(ad: Ad, category: Closeness, text: Closeness, by_meaning: bool) -> Rating:
    restricted = _declared(ad.restricted, _inferred("restricted", ad, category, text))
    sensitive = _declared(ad.sensitive, _inferred("sensitive", ad, category, text))
    stated = [int(before or after) for before, after in _AGE_LIMIT.findall(ad.text)]
    min_age = max(stated, default=0) if ad.min_age is None else ad.min_age
    if restricted:
        min_age = max(min_age, ADULT)
    elif min_age >= ADULT:
        restricted = "other"
    everyday = _everyday(ad, category, text)
    vouched_for = bool(ad.restricted) or ad.min_age is not None
    harmless = vouched_for or (bool(everyday) and _bears_out(ad, everyday, text, by_meaning))
    return Rating(restricted, sensitive, everyday, min_age, harmless)


class Eligibility:
    def __init__(self, pool: AdPool, by_meaning: bool, block: Collection[str] = ()) -> None:
        self.pool, self.by_meaning = pool, by_meaning
        categories = closeness([ad.category for ad in pool.ads], by_meaning)
        texts = closeness([ad.text for ad in pool.ads], by_meaning)
        self.ratings = [rate(*parts, by_meaning) for parts in zip(pool.ads, categories, texts, strict=True)]
        self._topics = np.array([rating.restricted for rating in self.ratings])
        self._min_ages = np.array([rating.min_age for rating in self.ratings])
        self.restricted = self._topics != ""
        self.sensitive = np.array([bool(rating.sensitive) for rating in self.ratings])
        self._unclear = ~self.restricted & np.array([not rating.harmless for rating in self.ratings])
        self._stems = [stems(f"{ad.brand} {ad.category} {ad.text}") for ad in pool.ads]
        self._vectors = None
        if by_meaning:
            embed = sentence_embedder("minilm")
            self._vectors = embed([ad.text for ad in pool.ads]) + embed(
                [ad.category or ad.text for ad in pool.ads]
            )
        self._blocked = np.zeros(len(pool), bool)
        for name in block:
            self._blocked |= self._named(name)
        self._disliked = lru_cache(1024)(self._find_disliked)

    def _named(self, name: str) -> np.ndarray:
        """The ads of a category, or of a restricted or sensitive topic."""
        wanted = name.strip().casefold()
        known = [*filter(None, self.pool.categories), *EXAMPLES["restricted"], *EXAMPLES["sensitive"]]
        if wanted not in known:
            raise InputError(
                f"Cannot block {name!r}. The categories and topics are: {', '.join(known[:60])}."
            )
        pairs = zip(self.pool.ads, self.ratings, strict=True)
        return np.array([wanted in (ad.category.casefold(), r.restricted, r.sensitive) for ad, r in pairs])

    def _find_disliked(self, dislike: str) -> np.ndarray:
        """Ads that spell the dislike or its topic's name, or that are near it in meaning."""
        wanted = stems(dislike)
        named = [phrase.topic for phrase in phrases(dislike) if stems(phrase.text) == stems(phrase.topic)]
        pairs = zip(self._stems, self.ratings, strict=True)
        found = np.array([bool(wanted) and wanted <= spelt or r.everyday in named for spelt, r in pairs])
        if self._vectors is not None:
            vector = sentence_embedder("minilm")([dislike])[0]
            found |= np.einsum("ad,d->a", self._vectors, vector) / 2 >= DISLIKED
        return found

    def withheld(self, profile: Profile) -> dict[str, np.ndarray]:
        """For each reason, the positions of the ads that it is the first to rule out."""
        is_child = profile.age is not None and profile.age < ADULT
        doubtful = self._unclear & (is_child or bool(profile.avoided))
        if profile.age is None and self.by_meaning:  # spelling alone recognises too few harmless ads
            doubtful |= self._unclear & ~self.sensitive
        too_young = self._min_ages > (profile.age or 0)
        avoided = np.isin(self._topics, list(profile.avoided))
        if profile.avoided:
            avoided |= self._topics == "other"
        rules = {
            "blocked": self._blocked,
            "age limit, and no age is known" if profile.age is None else "age limit": too_young,
            "the profile rules out this restricted topic": avoided,
            "not known to be suitable": doubtful,
            "disliked": np.any([self._disliked(dislike) for dislike in profile.dislikes], axis=0),
        }
        found, left = {}, np.ones(len(self.pool), bool)
        for reason, ruled_out in rules.items():
            if (left & ruled_out).any():
                found[reason] = np.flatnonzero(left & ruled_out)
                left &= ~ruled_out
        return found
