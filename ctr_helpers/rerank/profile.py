"""A user and a context as short entries of text, without identifiers."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.rerank.screening import gives_orders, traits_in

MAX_FIELD_CHARACTERS = 10_000

_IDENTIFYING_FIELD = re.compile(
    r"\b(?:id|uid|uuid|guid|ip|e ?mail|address|street|postcode|zip|cookie|token|password|login|contact)\b"
    r"|^(?!site |page |app |device |brand ).*name$|^(?:user|customer|phone|mobile)(?: ?(?:id|number))?$"
)
# Only fields of these two kinds are shown to a language model, and only the first is quoted.
_INTEREST_FIELD = re.compile(r"\b(?:interest|hobb|fav|like|love|topic|most\b|prefer|pastime|genre)")
_SETTING_FIELD = re.compile(r"\b(?:(?:web)?site|page|section|category|device|country|language|slot|season)\b")
_DISLIKE_FIELD = re.compile(
    r"\b(?:not?\b|never|dislik|hate|least|block|exclu|avoid|ignor|mute|unwanted|opt(?:ed)? ?out)"
)
_CODE = re.compile(  # addresses, long numbers and hashes, but not "B2B" or "1980s"
    r"@|\d{5}|\d{3}[ -]\d{3}|_\d|[a-z]\d{4}|\b(?=\w{6})\w*[a-z]\d+[a-z]", re.I
)
_SEPARATOR = re.compile(r"[,;|\n](?![^()]*\))")  # not inside brackets
_MEDIUM = re.compile(r" (?:(?:web)?sites?|pages?|apps?|blogs?|channels?)$", re.I)
_DISLIKE = re.compile(r"\b(?:not|no|none|nothing|never|dislikes?|hates?|don.?t|can.?t stand)\b", re.I)
_LIKE = re.compile(r"\b(?:but|likes?|loves?|enjoys?|prefers?)\b", re.I)


@dataclass(frozen=True)
class Entry:
    """One item of a profile, such as "Jazz" in the field "favourite music"."""

    field: str
    text: str
    in_context: bool = False
    private: bool = False  # used for ranking, but never quoted or shown to a language model
    is_dislike: bool = False

    @property
    def topic(self) -> str:
        """Without its medium: "cooking blogs" is about cooking, and should not match ads for blogs."""
        return _MEDIUM.sub("", self.text)

    @property
    def is_interest(self) -> bool:
        return bool(_INTEREST_FIELD.search(self.field))


def unescape(text: str) -> str:
    """Only whole entities: `&region=eu` in a link is no registered trade mark."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def field_words(name: str) -> str:
    """`ageBand`, `age_band` and `Age band` all give "age band"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()


def named_values(values: Mapping[str, Any], user_id: str | None = None) -> dict[str, str]:
    """The filled fields that do not identify anyone, as text."""
    found = {}
    for name, value in values.items():
        if isinstance(value, list | tuple | np.ndarray):
            value = ", ".join(map(str, value))
        if pd.isna(value) or _IDENTIFYING_FIELD.search(field_words(name)) or str(value) == user_id:
            continue
        if len(str(value)) > MAX_FIELD_CHARACTERS:
            raise InputError(f"The field {name!r} is longer than {MAX_FIELD_CHARACTERS:,} characters.")
        found[field_words(name)] = unescape(str(value))
    return found


@lru_cache(maxsize=4096)
def _items(value: str) -> tuple[str, ...]:
    items = (" ".join(item.replace("\u200e", "").split()) for item in _SEPARATOR.split(value))
    wordy = (item for item in items if re.search(r"[^\W\d_][&\d]?[^\W\d_]", item) and not _CODE.search(item))
    return tuple(dict.fromkeys(item for item in wordy if not gives_orders(item)))


def read_entries(
    user: Mapping[str, Any], context: Mapping[str, Any], user_id: str | None, allow_sensitive: bool
) -> list[Entry]:
    """Split lists into their items. Sensitive fields are left out unless they are allowed."""
    entries = []
    for values, in_context in ((user, False), (context, True)):
        for field, value in named_values(values, user_id).items():
            sensitive = bool(traits_in(field))
            if sensitive and not allow_sensitive:
                continue
            shown = sensitive or _INTEREST_FIELD.search(field) or _SETTING_FIELD.search(field)
            negated = False
            for item in _items(value):  # "I don't like pets, cars": the negation runs on until a liking
                negated = bool(_DISLIKE.search(item)) or (negated and not _LIKE.search(item))
                dislike = negated or bool(_DISLIKE_FIELD.search(field))
                private = dislike or not shown or (not allow_sensitive and bool(traits_in(item)))
                entries.append(Entry(field, item, in_context, private, dislike))
    return entries
