"""Checks of a language model's text: rules first, then entailment. Each returns the faults that it found."""

import re
from collections.abc import Sequence
from itertools import permutations

from ctr_helpers.rerank import reasons
from ctr_helpers.rerank.briefs import Brief
from ctr_helpers.rerank.conditions import conditions_in, sentences
from ctr_helpers.rerank.entailment import entailment
from ctr_helpers.rerank.facts import facts, figures
from ctr_helpers.rerank.screening import gives_orders, traits_in
from ctr_helpers.rerank.topics import phrases, stems

MESSAGE_WORDS = (1, 50)
FEWEST_REASON_WORDS = 8  # a writer is asked for more, but a short true reason is better than a padded one
FOLLOWS, KEEPS = 0.8, 0.1  # entailment from the source, and of the source: flourishes may be dropped

_INTEREST = re.compile(r"\byour (?:interests? in|love of|passion for) (\w+)", re.I)
# A reason may speak of a term only if that term made a difference.
_CLAIMS = {
    "relevance": r"fit|match|suit|align|relevan|tailor|about you|your \w* ?(?:interest|taste|profile|need)",
    "click": r"click",
    "feedback": r"popular|test|engag|other people|customers",
    "sentiment": r"tone|upbeat|cheer|positive",
    "exposure": r"shown (?:less|more)|exposure|seen (?:less|more)",
    "diversity": r"variety|similar|same topic",
}


def _mentions(text: str, phrase: str) -> bool:
    def plain(words: str) -> str:
        return words.replace("’", "'").replace(" and ", " & ")

    return bool(re.search(rf"(?<!\w){re.escape(plain(phrase))}(?!\w)", plain(text), re.I))


def _length(text: str, fewest: int, most: int) -> list[str]:
    count = len(text.split())
    if not fewest <= count <= most:
        return [f"length: {count} words, not {fewest} to {most}"]
    return ["length: overlong words"] if len(text) > 20 * most else []


def _invented_names(text: str, source: str, brief: Brief) -> list[str]:
    known = stems(" ".join([source, *(value for _, value in facts(source))]))
    names = dict.fromkeys(re.findall(r"(?<=[\w,] )[A-Z]\w{2,}", text))  # capitalised in mid-sentence
    faults = [f"invented: name {name}" for name in names if not stems(name) <= known]
    topics = _INTEREST.findall(text)
    faults += [f"invented: interest {topic}" for topic in topics if not stems(topic) <= known]
    brands = [other.ad.brand for other in brief.candidates if other.ad.brand]
    return faults + [f"invented: brand {b}" for b in brands if b in text and not _mentions(source, b)]


def _sensitive(text: str, source: str, brief: Brief) -> list[str]:
    def cited(words: str) -> set[str]:
        return {
            *traits_in(words),
            *(p.topic for p in phrases(words) if p.kind in ("sensitive", "restricted")),
        }

    if brief.allow_sensitive:
        return []
    return [f"sensitive: cites {trait}" for trait in sorted(cited(text) - cited(source))]


def _changed_figures(message: str, pitch: str) -> list[str]:
    """Each figure keeps its terms, its place among those of its kind, and the words that it stood with."""
    old, new = figures(pitch), figures(message)
    was, now = list(dict.fromkeys(map(str, old))), list(dict.fromkeys(map(str, new)))
    faults = [f"dropped: {figure}" for figure in was if figure not in now]
    faults += [f"invented: {figure}" for figure in now if figure not in was]
    if faults:
        return faults
    moved = {str(figure): figure for figure in new}
    for a, b in permutations(old, 2):
        if a.kind != b.kind or a.value == b.value:
            continue
        reordered = was.index(str(a)) < was.index(str(b)) and now.index(str(a)) > now.index(str(b))
        strayed = (a.neighbours - b.neighbours) & (moved[str(b)].neighbours - moved[str(a)].neighbours)
        if (reordered and a.terms == b.terms) or any(phrases(word)[0].kind != "filler" for word in strayed):
            return [f"moved: {a.value} and {b.value}"]
    return []


def rule_faults(message: str, brief: Brief, index: int) -> list[str]:
    """A rewrite is one sentence that keeps the pitch's brand, figures and conditions, and adds none."""
    candidate = brief.candidates[index]
    ad, pitch = candidate.ad, candidate.pitch
    if candidate.withheld or not pitch:
        return ["untouchable: this ad may not be reworded"]
    if faults := _length(message, *MESSAGE_WORDS):
        return faults
    if len(sentences(message, ad.brand)) > len(sentences(pitch, ad.brand)):
        faults.append("length: more sentences than the ad")
    names = [name for name in candidate.names if _mentions(pitch, name)]
    faults += [f"dropped: brand {name}" for name in names if not _mentions(message, name)]
    faults += _changed_figures(message, pitch)
    faults += [f"dropped: condition {c}" for c in conditions_in(pitch) if not _mentions(message, c)]
    if gives_orders(message):
        faults.append("orders: addresses a language model")
    source = f"{pitch} ~ {ad.brand} ~ {ad.category}"
    return faults + _invented_names(message, source, brief) + _sensitive(message, source, brief)


def meaning_faults(message: str, pitch: str) -> list[str]:
    if entailment(pitch, message) < FOLLOWS:
        return ["meaning: says what the ad does not"]
    return ["meaning: leaves out part of the offer"] if entailment(message, pitch) < KEEPS else []


def message_faults(message: str, brief: Brief, index: int) -> list[str]:
    pitch = brief.candidates[index].pitch
    if message == pitch:
        return []
    return rule_faults(message, brief, index) or meaning_faults(message, pitch)


def _grounds(brief: Brief, index: int, winner: int) -> tuple[str, Sequence[str]]:
    """All that is known to be true of an ad's place, and the terms that it speaks of."""
    this, first = reasons.name(brief.candidates[index]), reasons.name(brief.candidates[winner], "another ad")
    strengths = reasons.strengths(brief, index)
    said = [reasons.reason(brief, index, winner)]
    if index == winner:
        said += [f"We chose {this} as our top pick because {why}." for why in strengths.values()]
        return " ".join(said), list(strengths)
    said.append(f"We chose {first}, and ranked {this} lower.")
    said += [f"For {this}, {why}." for why in strengths.values()]
    return " ".join(said), [*strengths, reasons.shortfall(brief, index)[0]]


def reason_faults(reason: str, brief: Brief, index: int, winner: int = 0) -> list[str]:
    """A reason says only what follows from the terms that decided the ad's place."""
    if reason in ("", reasons.reason(brief, index, winner)):
        return []
    most = (reasons.JUSTIFICATION_WORDS if index == winner else reasons.LOSS_WORDS)[1]
    if faults := _length(reason, FEWEST_REASON_WORDS, most):
        return faults
    grounds, terms = _grounds(brief, index, winner)
    said = reason
    for candidate in brief.candidates:  # "Fitwell" claims no fit
        said = said.replace(reasons.name(candidate), "it")
    faults += [
        f"unfounded: speaks of {term}"
        for term, pattern in _CLAIMS.items()
        if term not in terms and re.search(rf"\b(?:{pattern})", said, re.I)
    ]
    faults += [f"invented: {kind} {value}" for kind, value in sorted(facts(reason) - facts(f"{grounds} 5"))]
    faults += _invented_names(reason, grounds, brief) + _sensitive(reason, grounds, brief)
    if not faults and entailment(grounds, reason) < FOLLOWS:
        faults.append("unfounded: does not follow from the ranking")
    return faults
