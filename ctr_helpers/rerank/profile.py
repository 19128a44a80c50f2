"""A user and a context as short entries of text, without identifiers."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.rerank.screening import gives_orders, traits_in

MAX_FIELD_CHARACTERS = 10_000

_IDENTIFYING_FIELD = re.compile(
    r"\b(?:id|uid|uuid|guid|ip|e ?mail|address|postcode|zip|cookie|token|password|login|username|surname)\b"
    r"|^(?:(?:first|last|full|user|customer|display) )?name$|^(?:user|phone|mobile)(?: ?(?:id|number))?$"
)
_CODE = re.compile(r"@|\d{4}|[^\W\d_]_?\d+[^\W\d_]|_\d")  # addresses, long numbers and hashes
_SEPARATOR = re.compile(r"[,;|\n](?![^()]*\))")  # not inside brackets
_MEDIUM = re.compile(r" (?:(?:web)?sites?|pages?|apps?|blogs?|channels?)$", re.I)
_DISLIKE = re.compile(r"\b(?:not|no|none|nothing|never|dislikes?|hates?|don.?t)\b", re.I)


@dataclass(frozen=True)
class Entry:
    """One item of a profile, such as "Jazz" in the field "favourite music"."""

    field: str
    text: str
    in_context: bool = False
    private: bool = False  # used for ranking, but never quoted or shown to a writer

    @property
    def topic(self) -> str:
        """Without its medium: "cooking blogs" is about cooking, and should not match ads for blogs."""
        return _MEDIUM.sub("", self.text)

    @property
    def is_dislike(self) -> bool:
        return bool(_DISLIKE.search(f"{self.field} {self.text}"))


def field_words(name: str) -> str:
    """`ageBand`, `age_band` and `Age band` all give "age band"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()


def named_values(values: Mapping[str, Any], user_id: str | None = None) -> dict[str, str]:
    """The filled fields that do not identify anyone, as text."""
    found = {}
    for name, value in values.items():
        if isinstance(value, list | tuple):
            value = ", ".join(map(str, value))
        if pd.isna(value) or _IDENTIFYING_FIELD.search(field_words(name)) or str(value) == user_id:
            continue
        if len(str(value)) > MAX_FIELD_CHARACTERS:
            raise InputError(f"The field {name!r} is longer than {MAX_FIELD_CHARACTERS:,} characters.")
        found[field_words(name)] = html.unescape(str(value))
    return found


@lru_cache(maxsize=4096)
def _items(value: str) -> tuple[str, ...]:
    items = (" ".join(item.replace("\u200e", "").split()) for item in _SEPARATOR.split(value))
    wordy = (item for item in items if re.search(r"[^\W\d_]&?[^\W\d_]", item) and not _CODE.search(item))
    return tuple(dict.fromkeys(item for item in wordy if not gives_orders(item)))


def read_entries(
    user: Mapping[str, Any], context: Mapping[str, Any], user_id: str | None, allow_sensitive: bool
) -> list[Entry]:
    """Split lists into their items. Sensitive fields are left out unless they are allowed."""
    return [
        Entry(field, item, in_context, private=not allow_sensitive and bool(traits_in(item)))
        for values, in_context in ((user, False), (context, True))
        for field, value in named_values(values, user_id).items()
        if allow_sensitive or not traits_in(field)
        for item in _items(value)
    ]
