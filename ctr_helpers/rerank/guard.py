"""Checks that all text passes, whoever wrote it. Each returns the faults that it found."""

import re
from collections.abc import Sequence

from ctr_helpers.rerank.briefs import Brief
from ctr_helpers.rerank.facts import KEPT, facts
from ctr_helpers.rerank.screening import gives_orders, traits_in

MESSAGE_WORDS = (1, 50)
JUSTIFICATION_WORDS = (20, 30)
LOSS_WORDS = (10, 20)

# Not after an initial or a title, as in "J. Crew" and "Dr. Martens".
SENTENCE_BREAK = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|No|Co|vs))(?<!\b(?:Mrs|Inc|Ltd|e\.g|i\.e))[.!?]+[\"”]?\s+"
    r"(?=[\"“$£€]?[A-Z]|[$£€]\d)|[!?]+\s+(?=\w)"
)


_INTEREST = re.compile(r"\byour (\w+) interests?\b|\byour (?:interests? in|love of|passion for) (\w+)", re.I)
_ANY_INTEREST = {
    word[:4] for word in ("stated", "main", "current", "personal", "own", "other", "the", "this")
}


def sentences(text: str, brand: str) -> list[str]:
    """A brand such as "Yum! Foods" stays whole."""
    hidden = brand.replace(" ", "\0") + "\0"
    parts = SENTENCE_BREAK.split(text.replace(brand, hidden) if brand else text)
    return [part.replace(hidden, brand) for part in parts]


def reason_words(won: bool) -> tuple[int, int]:
    return JUSTIFICATION_WORDS if won else LOSS_WORDS


def _mentions(text: str, phrase: str) -> bool:
    def plain(words: str) -> str:
        return words.replace("’", "'").replace(" and ", " & ")

    return bool(re.search(rf"(?<!\w){re.escape(plain(phrase))}(?!\w)", plain(text), re.I))


def _has_code(text: str, kind: str, value: str) -> bool:
    """SUMMER is the code wherever it stands; "summer" only after the word "code"."""
    is_plain_word = value.isalpha() and value.islower()
    return kind == "code" and not is_plain_word and value in re.findall(r"[\w-]+", text)


def _length(text: str, limits: tuple[int, int]) -> list[str]:
    count = len(text.split())
    if not limits[0] <= count <= limits[1]:
        return [f"length: {count} words, not {limits[0]} to {limits[1]}"]
    return ["length: overlong words"] if len(text) > 20 * limits[1] else []


def _invented(text: str, sources: Sequence[str], brief: Brief) -> list[str]:
    """Facts and names that neither the sources nor, for names, the profile hold."""
    source = " ~ ".join(sources)
    stated = facts(source)
    faults = [
        f"invented: {kind} {value}"
        for kind, value in sorted(facts(text) - stated)
        if not _has_code(source, kind, value)
    ]
    known = " ".join([source, *(entry.text for entry in brief.entries), *(value for _, value in stated)])
    words = {word.removesuffix("s") for word in re.findall(r"\w+", known.lower())}
    names = dict.fromkeys(re.findall(r"(?<=[\w,] )[A-Z]\w{2,}", text))  # capitalised in mid-sentence
    faults += [f"invented: name {name}" for name in names if name.lower().removesuffix("s") not in words]
    topics = [before or after for before, after in _INTEREST.findall(text)]
    stems = {word[:4] for word in words} | _ANY_INTEREST
    faults += [
        f"invented: interest {topic}" for topic in topics if topic.lower().removesuffix("s")[:4] not in stems
    ]
    return faults + [
        f"invented: brand {other.ad.brand}"
        for other in brief.candidates
        if other.ad.brand and other.ad.brand in text and not _mentions(source, other.ad.brand)
    ]


def _sensitive(text: str, brief: Brief, excused: Sequence[str] = ()) -> list[str]:
    if brief.allow_sensitive:
        return []
    return [f"sensitive: cites {trait}" for trait in traits_in(text) if trait not in excused]


def message_faults(message: str, brief: Brief, index: int) -> list[str]:
    """A message is one sentence that keeps the ad's brand, prices, percentages, codes and dates."""
    candidate = brief.candidates[index]
    ad, said = candidate.ad, facts(message)
    faults = _length(message, MESSAGE_WORDS)
    if len(sentences(message, ad.brand)) > 1:
        faults.append("length: more than one sentence")
    faults += [f"dropped: brand {name}" for name in candidate.names if not _mentions(message, name)]
    faults += [
        f"dropped: {kind} {value}"
        for kind, value in sorted(facts(ad.text) - said)
        if kind in KEPT and not _has_code(message, kind, value)
    ]
    if gives_orders(message):
        faults.append("orders: addresses a language model")
    faults += _invented(message, [ad.text, ad.brand, ad.category], brief)
    return faults + _sensitive(message, brief, excused=traits_in(f"{ad.text} {ad.brand}"))


def reason_faults(reason: str, brief: Brief, index: int, won: bool) -> list[str]:
    """A reason has its length, invents nothing and cites no sensitive trait. It may name any candidate."""
    sources = [text for c in brief.candidates for text in (c.ad.text, c.ad.brand, c.ad.category)]
    sources += [entry.text for entry in brief.entries] + ["1 2 3 4 5"]  # as in "of the five ads"
    brand = brief.candidates[index].ad.brand
    faults = _length(reason, reason_words(won)) + _invented(reason, sources, brief)
    return faults + _sensitive(reason.replace(brand, "") if brand else reason, brief)
