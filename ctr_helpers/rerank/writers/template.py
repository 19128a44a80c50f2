"""Sentences built from the ad and from the terms that decided its rank. No language model."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from ctr_helpers.rerank.briefs import Brief, Candidate, Copy, Draft
from ctr_helpers.rerank.facts import KEPT, facts
from ctr_helpers.rerank.guard import JUSTIFICATION_WORDS, LOSS_WORDS, MESSAGE_WORDS, SENTENCE_BREAK, sentences
from ctr_helpers.rerank.screening import gives_orders

NEGLIGIBLE = 1e-3  # a smaller difference in a term explains nothing

_OPENINGS = ["picked for {}", "to go with {}", "with {} in mind", "another idea for {}", "also for {}"]
_STRENGTHS = {
    "click": "we think you are more likely to click on it",
    "relevance": "it is a closer fit for what we know about you",
    "sentiment": "it has a more upbeat tone",
    "feedback": "ads like it have drawn more interest so far",
    "exposure": "its topic has been shown less often",
}
_WEAKNESSES = {
    "click": "we think you are less likely to click on it",
    "relevance": "it is not as close to what we know about you",
    "sentiment": "its tone is less upbeat than our top pick's",
    "feedback": "ads like it have drawn less interest so far",
    "exposure": "its topic has been shown more often lately",
    "diversity": "it is too much like one of the ads above it",
}
_LOSSES = ["This ad lost out", "This one came lower", "We put this ad further down", "This one fell behind"]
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
    topic = re.sub(r"\s*\(.*", "", entry.topic)
    if not 0 < len(topic.split()) <= 4 or facts(topic) or SENTENCE_BREAK.search(topic):
        return None
    if re.fullmatch(r"(?:site|website|page|section)(?: (?:category|topic|type))?", entry.field):
        return f"the {topic} page you are on"
    return f"your interest in {topic}" if entry.is_interest else None


def message(candidate: Candidate, place: int = 0) -> str:
    """The ad as one sentence, led by what it matches. A long ad loses sentences that promise nothing."""
    ad = candidate.ad
    parts = [part.strip(" .!?") for part in sentences(ad.text, ad.brand) if not gives_orders(part)]
    if not any(parts):
        return ad.text
    lead = [f"From {ad.brand}"] if ad.brand.strip(".!?").lower() not in " ".join(parts).lower() else []
    if fit := audience(candidate):
        opening = _OPENINGS[place].format(fit)
        lead.append(opening if lead else opening[0].upper() + opening[1:])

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


def _justification(brief: Brief) -> str:
    """Names the one or two terms in which the winner most exceeds the mean of the ranked ads."""
    winner = brief.candidates[0]
    usual = brief.usual or {name: fmean(c.terms[name] for c in brief.candidates) for name in _STRENGTHS}
    lead = {name: winner.terms[name] - usual[name] for name in _STRENGTHS}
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
        return _PROMOTED if winner else _justification(brief)
    if index < winner:
        return _PASSED_OVER
    gap = {name: candidates[winner].terms[name] - this.terms[name] for name in _STRENGTHS}
    worst = max(gap, key=lambda name: gap[name])
    if any(_merit(above) < _merit(this) - NEGLIGIBLE for above in candidates[:index]):
        worst = "diversity"
    elif gap[worst] <= NEGLIGIBLE:
        return _TIED_LOSER
    why, fit = _WEAKNESSES[worst], audience(candidates[winner])
    if worst == "relevance" and fit:
        why = f"it is less close to {fit}"
    wordings = [f"{opening} because {why}." for opening in (_LOSSES[index - 1], "It lost")]
    return next(text for text in wordings if len(text.split()) <= LOSS_WORDS[1])


class TemplateWriter:
    name = "template"

    def __init__(self) -> None:
        self.usage: Counter[str] = Counter()

    def write(self, briefs: Sequence[Brief]) -> list[Draft]:
        return [
            Draft(
                [
                    Copy(i, message(candidate, i), reason(brief, i))
                    for i, candidate in enumerate(brief.candidates)
                ]
            )
            for brief in briefs
        ]
