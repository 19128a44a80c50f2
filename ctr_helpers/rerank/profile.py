"""What may be done with each field of a user and a context: raise ads, rule ads out, or nothing."""

import html
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data.schema import name_in_words
from ctr_helpers.errors import InputError
from ctr_helpers.rerank.screening import traits_in
from ctr_helpers.rerank.statements import Statement, statements
from ctr_helpers.rerank.topics import EXAMPLES, closeness, phrases, spelt_topics

MAX_FIELD_CHARACTERS = 10_000
SENSITIVE_NAME = 0.65  # the cosine between a field's name and the nearest sensitive example

_IDENTIFYING_FIELD = re.compile(
    r"\b(?:id|uid|uuid|guid|ip|e ?mail|address|street|postcode|zip|cookie|token|password|login|contact)\b"
    r"|^(?!site |page |app |device |brand ).*name$|^(?:user|customer|phone|mobile)(?: ?(?:id|number))?$"
)
_PAGE_FIELD = re.compile(r"(?:(?:web)?site|page|section|app|content)(?: (?:category|topic|type))?|category")
# "India" is near a religion in meaning, but as a country it says nothing of belief.
_SETTING_FIELD = re.compile(r"\b(?:country|city|region|state|language|device|browser|os|slot|gender|sex)\b")
_INTEREST_WORDS = re.compile(
    r"topics?|genres?|categories|keywords|tags|most|follow(?:s|ed|ing)?|subscribed|activities|affinit(?:y|ies)"
    r"|search(?:es)?|purchases|visit(?:s|ed)|watched|read|listened|bio"
)
_FIELD_FILLER = re.compile(
    r"user|customer|top|main|primary|secondary|stated|declared|recent|list|category|(?:web)?sites?"
    r"|programmes?|\d+"
)
_AGE_FIELD = re.compile(r"(?:(?:user|customer) )?age(?: ?(?:band|group|range|bracket|(?:in )?years))?")
_BIRTH_FIELD = re.compile(r"(?:user )?(?:dob|born|birth ?(?:date|day|year)|(?:date|year) of birth)")


@dataclass(frozen=True)
class Entry:
    """One thing that may raise ads, such as "Jazz" in the field "favourite music"."""

    field: str
    topic: str
    is_page: bool = False  # what the page is about, and not what the person likes
    private: bool = False  # used for ranking on this machine, but never quoted or sent


@dataclass
class Profile:
    entries: list[Entry] = field(default_factory=list)
    dislikes: list[str] = field(default_factory=list)
    avoided: set[str] = field(default_factory=set)  # restricted topics
    age: int | None = None  # the youngest that the person can be
    interest_fields: set[str] = field(default_factory=set)
    censored: dict[str, str] = field(default_factory=dict)  # what the click model gets in place of a cell
    notes: list[str] = field(default_factory=list)

    def for_model(self, values: Mapping[str, Any], interests: bool = True) -> dict[str, Any]:
        """The fields without what must not raise an ad. One with nothing left is left out."""
        kept = {}
        for name, value in values.items():
            key = name_in_words(name)
            if self.censored.get(key) != "" and (interests or key not in self.interest_fields):
                kept[name] = self.censored.get(key, value)
        return kept


def unescape(text: str) -> str:
    """Only whole entities: `&region=eu` in a link is no registered trade mark."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def named_values(values: Mapping[str, Any], user_id: str | None = None) -> dict[str, str]:
    """The filled fields that do not identify anyone, as text."""
    found = {}
    for name, value in values.items():
        if isinstance(value, list | tuple | np.ndarray):
            value = ", ".join(map(str, value))
        if pd.isna(value) or _IDENTIFYING_FIELD.search(name_in_words(name)) or str(value) == user_id:
            continue
        if len(str(value)) > MAX_FIELD_CHARACTERS:
            raise InputError(f"The field {name!r} is longer than {MAX_FIELD_CHARACTERS:,} characters.")
        found[name_in_words(name)] = unescape(str(value))
    return found


def youngest_age(name: str, value: str) -> int | None:
    """From an age, a band such as "18-24" or "under 18", or a date of birth. None if it says no age."""
    if _BIRTH_FIELD.fullmatch(name) and (year := re.search(r"\b(?:19|20)\d\d", value)):
        birthday = re.match(r"\d{4}-(\d\d)-(\d\d)", value)
        month, day = map(int, birthday.groups()) if birthday else (12, 31)
        today = date.today()
        age = today.year - int(year[0])
        return age if (today.month, today.day) >= (month, day) else age - 1
    if not _AGE_FIELD.fullmatch(name):
        return None
    if re.search(r"<|≤|under|below|less|younger|up to|^u\d|child|kid|minor|teen|month", value, re.I):
        return 0
    number = re.match(r"[a-z>≥=\[( ]*(\d+(?:\.\d+)?(?:e\+?\d+)?)", value, re.I)
    if number and float(number[1]) <= 120:
        return int(float(number[1]))
    return 18 if value.lower() in ("adult", "senior") else None


@lru_cache(maxsize=1024)
def field_role(name: str, by_meaning: bool) -> str:
    """ "dislikes", "sensitive", "page", "interests" or "other".

    Every word of a name must be known for it to hold interests, so "snoozed topics" raises nothing.
    """
    found = phrases(name)
    if any(phrase.kind == "dislike" for phrase in found):
        return "dislikes"
    if _PAGE_FIELD.fullmatch(name):
        return "page"
    liking = [p.kind == "like" or bool(_INTEREST_WORDS.fullmatch(p.text)) for p in found]
    harmless = [p.kind in ("filler", "everyday") or bool(_FIELD_FILLER.fullmatch(p.text)) for p in found]
    if {"health", "belief or origin"} & set(traits_in(name)) or spelt_topics(name, "sensitive"):
        return "sensitive"
    if any(liking) and all(a or b for a, b in zip(liking, harmless, strict=True)):
        return "interests"
    is_setting = _SETTING_FIELD.search(name) or traits_in(name)
    (close,) = closeness([name], by_meaning and not is_setting)
    return "sensitive" if close.leads("sensitive", SENSITIVE_NAME, 0.1) else "other"


class ProfileReader:
    def __init__(self, by_meaning: bool, allow_sensitive: bool, interests: Collection[str] = ()) -> None:
        self.by_meaning, self.allow_sensitive = by_meaning, allow_sensitive
        self.interests = {name_in_words(name) for name in interests}

    def read(
        self, user: Mapping[str, Any], context: Mapping[str, Any], user_id: str | None = None
    ) -> Profile:
        """Where the two share a field the context wins, but it cannot make anyone older."""
        ages = [youngest_age(*pair) for values in (user, context) for pair in named_values(values).items()]
        profile = Profile(age=min((age for age in ages if age is not None), default=None))
        for name, cell in (named_values(user, user_id) | named_values(context, user_id)).items():
            role = "interests" if name in self.interests else field_role(name, self.by_meaning)
            said = statements(cell, self.by_meaning and not _SETTING_FIELD.search(name))
            self._rule_out(profile, name, role, said)
            self._raise(profile, name, role, said)
            self._censor(profile, name, role, said)
        return profile

    def _rule_out(self, profile: Profile, name: str, role: str, said: tuple[Statement, ...]) -> None:
        """Any mention of a restricted topic, short of plainly liking it, keeps its ads away."""
        touched = {*spelt_topics(name, "restricted"), *spelt_topics(name, "sensitive")}
        for statement in said:
            against = statement.against or role == "dislikes"
            is_answer = statement.kind == "unclear" and statement.plain  # such as "yes"
            if against and statement.kind != "sensitive" and not is_answer:
                profile.dislikes += filter(None, re.split(r" (?:and|n?or) |/", statement.topic))
            welcome = role in ("interests", "page") and statement.kind == "restricted" and statement.plain
            if against or not welcome:
                touched |= statement.near
        restricted = set(EXAMPLES["restricted"])
        profile.avoided |= restricted if "addiction" in touched else touched & restricted

    def _raise(self, profile: Profile, name: str, role: str, said: tuple[Statement, ...]) -> None:
        liked = [s for s in said if s.topic and not s.against]
        if role == "interests":
            profile.interest_fields.add(name)
        if role in ("interests", "page"):
            kinds = ("everyday", "sensitive", "unclear") if self.allow_sensitive else ("everyday",)
            used = [statement for statement in liked if statement.kind in kinds]
            if unused := [s.kind for s in liked if s not in used and (s.kind != "unclear" or not s.plain)]:
                kinds_text = " or ".join(sorted(set(unused))).replace("unclear", "not recognised as everyday")
                profile.notes.append(f"An entry of {name!r} raised no ad: it is {kinds_text}.")
        elif role != "dislikes" and self.allow_sensitive:
            is_trait = role == "sensitive" or traits_in(name)
            used = [s for s in liked if s.kind == "sensitive" or (is_trait and s.kind != "restricted")]
        else:
            used = []
            if (
                role == "other"
                and not _SETTING_FIELD.search(name)
                and any(s.kind == "everyday" for s in liked)
            ):
                profile.notes.append(
                    f"{name!r} was not read as interests. If it is, name it with --interests."
                )
        for statement in used:
            private = not self.allow_sensitive and bool(traits_in(statement.topic))
            profile.entries.append(Entry(name, statement.topic, role == "page", private))

    def _censor(self, profile: Profile, name: str, role: str, said: tuple[Statement, ...]) -> None:
        barred = ["restricted"] if role == "interests" else []
        if not self.allow_sensitive:
            barred.append("sensitive")
        kept = [s for s in said if s.kind not in barred and not (s.against and role == "interests")]
        lists_dislikes = role == "dislikes" and any(s.kind in ("everyday", "restricted") for s in said)
        if lists_dislikes or role in barred:
            profile.censored[name] = ""
        elif len(kept) < len(said):
            profile.censored[name] = ", ".join(statement.text for statement in kept)
        if role not in ("interests", "page", "dislikes") and name in profile.censored:
            profile.notes.append(f"{name!r} raised no ad: it is sensitive, or holds something that is.")
