"""Sentences built from the ad and from the terms that decided its rank. No language model."""

import re
from collections import Counter
from collections.abc import Sequence

from ctr_helpers.rerank.briefs import Brief, Candidate, Copy, Draft
from ctr_helpers.rerank.facts import KEPT, facts
from ctr_helpers.rerank.guard import JUSTIFICATION_WORDS, MESSAGE_WORDS, SENTENCE_BREAK, sentences
from ctr_helpers.rerank.screening import gives_orders

NEGLIGIBLE = 1e-3  # a smaller difference in a term explains nothing

_STRENGTHS = {
    "click": "we think you are more likely to click on it",
    "relevance": "it is a closer fit for what we know about you",
    "sentiment": "it has a more upbeat tone",
    "feedback": "ads like it have drawn more interest so far",
    "exposure": "its topic has been shown less often",
}
_WEAKNESSES = {
    "click": "We think you are less likely to click on this ad than on our top pick.",
    "relevance": "This ad is not as close to what we know about you as our top pick is.",
    "sentiment": "This ad came lower because its tone is less upbeat than that of our top pick.",
    "feedback": "So far, ads like this one have drawn less interest than our top pick has.",
    "exposure": "We have shown this topic more often lately, so another one gets its turn.",
    "diversity": "This ad is much like one above it, so we moved it down to give you more choice.",
}
_TIED_WINNER = (
    "Nothing that we know about you sets this ad apart from the others on our short list, "
    "so it simply kept its place at the top."
)
_TIED_LOSER = "This ad scored about as well as our top pick, but only one can come first."
_PROMOTED = (
    "A language model read the ads on our short list and picked this one as the best fit, "
    "though our own score had put another first."
)
_PASSED_OVER = "This ad scored well, but a language model judged another one to be a better fit."


def audience(candidate: Candidate) -> str | None:
    """What the ad matches, such as "your interest in travel"."""
    entry = candidate.match
    if entry is None:
        return None
    topic = re.sub(r"\s*\(.*", "", entry.text)
    if not 0 < len(topic.split()) <= 4 or facts(topic) or SENTENCE_BREAK.search(topic):
        return None
    if re.fullmatch(r"(?:site|website|page|section)(?: (?:category|topic|type))?", entry.field):
        return f"the {topic} page you are on"
    if entry.in_context:
        return None
    if re.search(r"interest|hobb|fav|like|topic|most|prefer", entry.field):
        return f"your interest in {topic}"
    return f"“{topic}” in your profile"


def message(candidate: Candidate) -> str:
    """The ad as one sentence, led by what it matches. A long ad loses sentences that promise nothing."""
    ad = candidate.ad
    parts = [part.strip(" .!?") for part in sentences(ad.text, ad.brand) if not gives_orders(part)]
    lead = [f"From {ad.brand}"] if ad.brand.strip(".!?").lower() not in " ".join(parts).lower() else []
    if fit := audience(candidate):
        lead.append(f"picked for {fit}" if lead else f"Picked for {fit}")

    def joined() -> list[str]:
        return f"{', '.join(lead)}{': ' if lead else ''}{' – '.join(filter(None, parts))}".split()

    for part in parts[:0:-1]:
        needed = any(kind in KEPT for kind, _ in facts(part)) or any(name in part for name in candidate.names)
        if len(joined()) > MESSAGE_WORDS[1] and not needed:
            parts.remove(part)
    words = joined()
    ending = "…" if len(words) > MESSAGE_WORDS[1] else "?" if ad.text.endswith("?") else "."
    return " ".join(words[: MESSAGE_WORDS[1]]) + ending


def _merit(candidate: Candidate) -> float:
    return sum(value for name, value in candidate.terms.items() if name != "diversity")


def _justification(winner: Candidate, rivals: Sequence[Candidate]) -> str:
    """Names the one or two terms in which the winner most exceeds its rivals' mean."""
    lead = {
        name: sum(winner.terms[name] - rival.terms[name] for rival in rivals) / max(len(rivals), 1)
        for name in _STRENGTHS
    }
    deciding = sorted(lead, key=lambda name: -lead[name])[:2]
    deciding = [name for name in deciding if lead[name] > max(NEGLIGIBLE, lead[deciding[0]] / 5)]
    if not deciding:
        return _TIED_WINNER
    fit = audience(winner)
    clauses = [f"it fits {fit}" if name == "relevance" and fit else _STRENGTHS[name] for name in deciding]
    why = ", and ".join(clauses)
    wordings = [
        f"We put this ad first because {why}.",
        f"We put this ad ahead of the others on our short list because {why}.",
        f"We looked at all of the ads on our short list and put this one first because {why}.",
    ]
    return next(text for text in wordings if len(text.split()) >= JUSTIFICATION_WORDS[0])


def reason(brief: Brief, index: int, winner: int = 0) -> str:
    """Why a candidate won or lost. `winner` is not 0 when a language model overruled the score."""
    candidates, this = brief.candidates, brief.candidates[index]
    if index == winner:
        return _PROMOTED if winner else _justification(this, candidates[1:])
    if index < winner:
        return _PASSED_OVER
    if any(_merit(above) < _merit(this) - NEGLIGIBLE for above in candidates[:index]):
        return _WEAKNESSES["diversity"]
    gap = {name: candidates[winner].terms[name] - this.terms[name] for name in _STRENGTHS}
    worst = max(gap, key=lambda name: gap[name])
    if gap[worst] <= NEGLIGIBLE:
        return _TIED_LOSER
    fit = audience(candidates[winner])
    if worst == "relevance" and fit and this.match != candidates[winner].match:
        return f"This ad does not fit {fit} as well as our top pick."
    return _WEAKNESSES[worst]


class TemplateWriter:
    name = "template"

    def __init__(self) -> None:
        self.usage: Counter[str] = Counter()

    def write(self, briefs: Sequence[Brief]) -> list[Draft]:
        return [
            Draft(
                [
                    Copy(i, message(candidate), reason(brief, i))
                    for i, candidate in enumerate(brief.candidates)
                ]
            )
            for brief in briefs
        ]
