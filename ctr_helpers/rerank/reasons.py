"""What may truly be said of an ad's place. Each sentence rests on a term that made a difference."""

import re

from ctr_helpers.rerank.briefs import Brief, Candidate
from ctr_helpers.rerank.facts import facts

NEGLIGIBLE = 0.02  # in log-odds: a smaller difference explains nothing
MINOR = 0.2  # nor does one below this share of the largest
JUSTIFICATION_WORDS, LOSS_WORDS = (20, 30), (10, 20)
LONGEST_NAME = 4  # words

_PERSONAL = ["Picked for {}.", "To go with {}.", "With {} in mind.", "Another idea for {}.", "Also for {}."]
_STRENGTHS = {
    "click": "we expect it to draw more clicks than most",
    "sentiment": "its tone is more upbeat than most",
    "feedback": "ads like it have been popular so far",
    "exposure": "its topic has been shown less than most lately",
}
# Two wordings of each, for neighbouring cards.
_WEAKNESSES = {
    "click": (
        "we expect {this} to draw fewer clicks than {rival} here",
        "{rival} looks more likely to be clicked here, so {this} comes after it",
    ),
    "sentiment": (
        "{this} has a less upbeat tone than {rival}, so it comes lower",
        "{rival} sounds more upbeat, so we placed {this} after it",
    ),
    "feedback": (
        "so far, ads like {this} have been less popular than ads like {rival}",
        "ads like {rival} have been more popular so far, so {this} comes after it",
    ),
    "exposure": (
        "{this} comes after {rival} because its topic has been shown more lately",
        "we have shown this topic more often lately, so {rival} gets its turn before {this}",
    ),
}
_REPEAT = (
    "we moved {this} down for variety, as {rival} covers the same topic",
    "{rival} already covers the same topic, so {this} comes lower for variety",
)


def audience(candidate: Candidate) -> str | None:
    """What the ad clearly fits, such as "your interest in travel"."""
    if candidate.match is None:
        return None
    topic = re.sub(r"\s*\(.*", "", candidate.match.topic)
    if not 0 < len(topic.split()) <= LONGEST_NAME or facts(topic):
        return None
    return f"the {topic} page you are on" if candidate.match.is_page else f"your interest in {topic}"


def personal_line(candidate: Candidate, place: int) -> str | None:
    fit = audience(candidate)
    return _PERSONAL[place].format(fit) if fit else None


def name(candidate: Candidate, otherwise: str = "this ad") -> str:
    brand = candidate.ad.brand
    return brand if 0 < len(brand.split()) <= LONGEST_NAME and not candidate.gives_orders else otherwise


def _deciding(gaps: dict[str, float]) -> list[str]:
    """The terms that made a difference, largest first."""
    least = max(NEGLIGIBLE, MINOR * max(gaps.values()))
    return sorted((term for term in gaps if gaps[term] > least), key=lambda term: -gaps[term])


def strengths(brief: Brief, index: int) -> dict[str, str]:
    """By term, a clause for each way in which the ad stands out. A weak match is never called a fit."""
    candidate = brief.candidates[index]
    leads = {
        term: candidate.terms[term] - usual for term, usual in brief.usual.items() if term != "diversity"
    }
    clauses = {}
    if fit := audience(candidate):
        clauses["relevance"] = f"it fits {fit}"
    if leads:
        clauses |= {term: _STRENGTHS[term] for term in _deciding(leads) if term in _STRENGTHS}
    return clauses


def _justification(brief: Brief, index: int) -> str:
    this, why = name(brief.candidates[index]), list(strengths(brief, index).values())
    if len(brief.candidates) == 1:
        return (
            f"We had only one ad that we could show you today, so we did not compare {this} with any others."
        )
    if index:
        chosen = f"A language model read our short list of ads and chose {this} for you"
        if why:
            return f"{chosen}, and we found that {why[0]}."
        return f"{chosen}, though our own score had put another ad first."
    if not why:
        return (
            f"We are showing {this} first as a general suggestion. We do not know that it suits you better "
            "than the ads below it."
        )
    wordings = [
        f"{opening} because {', and '.join(why[:count])}."
        for count in (2, 1)
        for opening in (
            f"We put {this} first",
            f"We put {this} ahead of the other ads today",
            f"Of all the ads that we could show you today, we put {this} first",
        )
    ]
    fewest, most = JUSTIFICATION_WORDS
    return next((text for text in wordings if fewest <= len(text.split()) <= most), wordings[-1])


def _merit(candidate: Candidate) -> float:
    return sum(value for term, value in candidate.terms.items() if term != "diversity")


def _looser_fit(this: Candidate, rival: Candidate) -> tuple[str, ...]:
    """They must agree with both cards' personal lines."""
    own, theirs = audience(this), audience(rival)
    if this.impersonal or not theirs:
        return ()
    if own == theirs:
        return (
            f"{{this}} also suits {own}, but {{rival}} is a closer match",
            f"both suit {own}, though {{rival}} comes closer than {{this}}",
        )
    if own:
        return (f"{{this}} suits {own}, but {{rival}} is a closer match overall",) * 2
    return (
        f"{{rival}} is closer to {theirs} than {{this}} is",
        f"{{this}} comes after {{rival}}, which better fits {theirs}",
    )


def _worded(wording: str, this: Candidate, rival: Candidate) -> str:
    ours, theirs = name(this), name(rival, "an ad above")
    if ours == theirs:
        ours, theirs = "this ad", "an ad above"
    text = wording.replace("{this}", ours).replace("{rival}", theirs)
    is_brand = text.startswith((this.ad.brand or "\0", rival.ad.brand or "\0"))  # "eBay" keeps its e
    return f"{text if is_brand else text[0].upper() + text[1:]}."


def shortfall(brief: Brief, index: int) -> tuple[str, str]:
    """The term and the sentence for why an ad is below the nearest one that it clearly trails, if any."""
    this, category = brief.candidates[index], brief.candidates[index].ad.category.casefold()
    for place in reversed(range(index)):
        rival = brief.candidates[place]
        if _merit(this) > _merit(rival) + NEGLIGIBLE:  # only likeness to an earlier ad can have held it back
            for twin in reversed(brief.candidates[:place]):
                if category and twin.ad.category.casefold() == category:
                    return "diversity", _worded(_REPEAT[index % 2], this, twin)
            continue
        gaps = {term: rival.terms[term] - this.terms[term] for term in (*_WEAKNESSES, "relevance")}
        for term in _deciding(gaps):
            wordings = _looser_fit(this, rival) if term == "relevance" else _WEAKNESSES[term]
            if wordings:
                return term, _worded(wordings[index % 2], this, rival)
    return "", ""


def reason(brief: Brief, index: int, winner: int = 0) -> str:
    """Why a candidate won or lost, or nothing. `winner` is not 0 if a language model overruled the score."""
    if index == winner:
        return _justification(brief, index)
    if index == 0:
        this, chosen = name(brief.candidates[0]), name(brief.candidates[winner], "another")
        return f"Our own score put {this} first, but a language model preferred {chosen}."
    return shortfall(brief, index)[1]
