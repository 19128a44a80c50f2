"""Read one cell of a profile as statements: what each is about, and whether the person is for or against it.

A statement is a liking only if it is recognised as one. Whatever is in doubt is neither used nor quoted.
"""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from ctr_helpers.rerank.screening import gives_orders
from ctr_helpers.rerank.topics import Closeness, Phrase, closeness, phrases

# Cosines with the nearest example of a kind.
EVERYDAY, EVERYDAY_MARGIN = 0.5, 0.03  # to be used
SUSPECT = 0.42  # for one word to cast doubt on its statement
CERTAIN = 0.55  # to be taken for sensitive, restricted or a dislike

_SEPARATOR = re.compile(r"(?:[,;|\n]|[.!?](?: |$)| [-–—/] )(?![^()]{0,200}\))")  # not inside brackets
_CONTRAST = r"but|except|excluding|without|(?:al)?though|however|yet|(?:rather|other) than|instead of"
_CONTRAST += "|apart from|aside from|besides|minus|bar"
_TURN = re.compile(
    rf"[ (](?=(?:{_CONTRAST}) )| and (?=(?:i|not?|never|likes?|loves?|enjoys?|hates?|dislikes?|do\w*n.?t) )"
    r"|(?<!\bdo)(?<!does)(?<!\bdid)(?<!\bis)(?<!\bam)(?<!are)(?<!\bI)(?<!'m)(?<!but)(?<!can)[ (](?=not? )",
    re.I,
)
_OPENING_CONTRAST = re.compile(rf"(?:{_CONTRAST}) ", re.I)
_ABOUT_A_LIST = re.compile(
    r"\b(?:like|into|enjoy|interested|(?:dislike|hate|avoid)s?|stand|but|except)\b", re.I
)
_MEDIUM = re.compile(r" (?:(?:web)?sites?|pages?|apps?|blogs?|channels?)$", re.I)
# Addresses, long numbers and hashes, but not "B2B" or "1980s".
_CODE = re.compile(r"@|\d{5}|\d{3}[ -]\d{3}|_\d|[a-z]\d{4}|\b(?=\w{6})\w{0,64}[a-z]\d{1,64}[a-z]", re.I)
_FUNCTION_WORDS = re.compile(
    r"\b(?:was|were|had|once|until|since|before|after|if|unless|only|maybe|would|should|out|up|down|away|from"
    r"|past|enough|but|than|no-\w+)\b"
)


@dataclass(frozen=True)
class Statement:
    text: str
    topic: str  # the text without "I love", "not" or a medium: "cooking blogs" is about cooking
    kind: str  # "everyday", "sensitive", "restricted" or "unclear"
    against: bool = False
    near: frozenset[str] = frozenset()  # the restricted and sensitive topics that it touches
    plain: bool = False  # it spells examples and nothing else


@cache
def _negative_words() -> frozenset[str]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return frozenset(word for word, value in SentimentIntensityAnalyzer().lexicon.items() if value < 0)


def _topic(text: str, found: list[Phrase]) -> str:
    """The person's own words, less those that only say how they feel."""
    feelings = [at for at, phrase in enumerate(found) if phrase.kind in ("like", "dislike")]
    if not feelings:
        return _MEDIUM.sub("", text)
    kept = [p.text for p in found if p.kind not in ("like", "dislike", "filler") or p.text in ("and", "or")]
    return _MEDIUM.sub("", re.sub(r"^(?:(?:and|or)\b ?)+| (?:and|or)$", "", " ".join(kept)))


def _touched(close: Closeness, least: float) -> set[str]:
    kinds = ("restricted", "sensitive")
    ordinary = max(close.cosine["everyday"], close.cosine["neutral"], least)
    return {close.topic[kind] for kind in kinds if close.cosine[kind] >= ordinary}


def _read(text: str, by_meaning: bool) -> Statement:
    found = phrases(_MEDIUM.sub("", text))
    unknown = [phrase.text for phrase in found if not phrase.kind and not phrase.text[0].isdigit()]
    each = dict(zip(unknown, closeness(unknown, by_meaning), strict=True))
    cues = {word for word, close in each.items() if close.leads("dislike", CERTAIN)}
    found = [phrase._replace(kind="dislike") if phrase.text in cues else phrase for phrase in found]
    kinds, topic = {phrase.kind for phrase in found}, _topic(text, found)
    (whole,) = closeness([topic], by_meaning and bool(unknown))

    near = {phrase.topic for phrase in found if phrase.kind in ("restricted", "sensitive")}
    for close in [whole, *each.values()]:
        near |= _touched(close, SUSPECT)
        kinds |= {kind for kind in ("restricted", "sensitive") if close.leads(kind, CERTAIN)}
    doubtful = any(
        word in _negative_words() or _FUNCTION_WORDS.match(word) or close.leads("dislike", SUSPECT)
        for word, close in each.items()
        if word not in cues
    )
    recognised = whole.leads("everyday", EVERYDAY, EVERYDAY_MARGIN) if unknown else "everyday" in kinds
    kind = "everyday" if recognised and not near and not doubtful else "unclear"
    kind = next((flagged for flagged in ("sensitive", "restricted") if flagged in kinds), kind)
    return Statement(text, topic, kind, "dislike" in kinds, frozenset(near), plain=not unknown)


def _clauses(item: str, by_meaning: bool) -> list[Statement]:
    """ "Travel but not pets" is two statements. A bare contrast turns the one before it round."""
    found: list[Statement] = []
    for clause in filter(None, (part.strip(" (") for part in _TURN.split(item))):
        contrast = _OPENING_CONTRAST.match(clause)
        statement = _read(clause[contrast.end() :] if contrast else clause, by_meaning)
        says_so = any(phrase.kind == "like" for phrase in phrases(clause))
        if contrast and not says_so and not (found and found[-1].against):
            statement = replace(statement, against=True)
        found.append(replace(statement, text=clause))
    return found


@lru_cache(maxsize=4096)
def statements(cell: str, by_meaning: bool) -> tuple[Statement, ...]:
    found: list[Statement] = []
    in_doubt = False
    for item in (" ".join(part.replace("\u200e", "").split()) for part in _SEPARATOR.split(cell)):
        if not re.search(r"[^\W\d_][&\d]?[^\W\d_]", item) or _CODE.search(item) or gives_orders(item):
            continue
        for statement in _clauses(item, by_meaning):
            if statement.against and not statement.topic:  # "Golf? No thanks" speaks of the one before
                found[-1:] = [replace(earlier, against=True) for earlier in found[-1:]]
            elif statement.against:  # "I don't like pets, cars" may or may not run on to the cars
                in_doubt = bool(_ABOUT_A_LIST.search(statement.text))
                found.append(statement)
            else:
                in_doubt = in_doubt and not any(p.kind == "like" for p in phrases(statement.text))
                doubted = in_doubt and statement.kind == "everyday"
                found.append(replace(statement, kind="unclear") if doubted else statement)
    return tuple(dict.fromkeys(found))
