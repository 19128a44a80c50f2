"""Part an ad into its pitch, which a language model may reword, and the rest, which nothing may touch.

No one can list the ways in which conditions are worded, so everything after the opening counts as one.
"""

import re

from ctr_helpers.rerank.pool import Ad

PITCH_WORDS = (5, 30)

# Not after an initial or an abbreviation, as in "J. Crew", "Dr. Martens" and "Mar. 31".
_SENTENCE_BREAK = re.compile(
    r"(?:(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|No|Co|vs|Rs))(?<!\be\.g)(?<!\bi\.e)"
    r"(?<!\b(?:Mrs|Inc|Ltd|Jan|Feb|Mar|Apr|Aug|Sep|Oct|Nov|Dec))\.|[!?])[\"”)*]? "
)
# Within the pitch, each of these must be kept to the end of its clause.
_CONDITION = re.compile(
    r"(?:\b(?:if|when|once|unless|provided|subject to|while|except|exclud\w+|excl|not (?:valid|available|for)"
    r"|minimum|min|select(?:ed)?|participating|eligible|qualifying|requires?|terms|t&cs?|appl(?:y|ies)"
    r"|(?:new|existing) (?:custom|memb|us|subscrib)ers|on (?:orders|approved))\b|[(*†])"
    r"(?:[^,;.!?]|[,.](?=\d))*"
    r"|\bno \w+(?: \w+)?|\bfirst \w+|\w+ only\b(?! [$£€\d])",
    re.I,
)


def sentences(text: str, brand: str = "") -> list[str]:
    """Joined by spaces, they give the text again. A brand such as "Yum! Foods" stays whole."""
    masked = text.replace(brand, "x" * len(brand))
    ends = [match.end() for match in _SENTENCE_BREAK.finditer(masked)]
    return [text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def split_pitch(ad: Ad) -> tuple[str, str]:
    """The opening, to the end of its first full statement, and the rest. A long opening is no pitch."""
    pitch = ""
    for sentence in sentences(ad.text.removesuffix(ad.conditions).strip(), ad.brand):
        if pitch and _CONDITION.search(sentence) and not (ad.brand and ad.brand in sentence):
            break
        pitch = f"{pitch} {sentence}".strip()
        if len(pitch.split()) >= PITCH_WORDS[0] and not pitch.endswith("?"):
            break
    if len(pitch.split()) > PITCH_WORDS[1]:
        pitch = ""
    return pitch, ad.text[len(pitch) :].strip()


def conditions_in(pitch: str) -> list[str]:
    return [match[0].strip() for match in _CONDITION.finditer(pitch)]


def with_pitch(ad: Ad, pitch: str) -> str:
    """The whole ad with a new opening."""
    old, rest = split_pitch(ad)
    if pitch == old:
        return ad.text
    if rest and not pitch.rstrip('"”)*').endswith((".", "!", "?")):
        pitch += "."
    return f"{pitch} {rest}".strip()
