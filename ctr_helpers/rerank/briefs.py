"""What every writer is given, and what it gives back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from ctr_helpers.rerank.conditions import split_pitch
from ctr_helpers.rerank.pool import Ad
from ctr_helpers.rerank.profile import Entry
from ctr_helpers.rerank.screening import gives_orders


@dataclass(frozen=True)
class Candidate:
    ad: Ad
    names: tuple[str, ...]  # the brand, or the words of the text that may be it
    terms: Mapping[str, float]  # weighted; they add up to what decided the ad's place
    match: Entry | None = None  # the profile entry that the ad clearly fits, if it may be quoted
    impersonal: bool = False  # restricted or sensitive: not to be chosen for, or worded around, a person

    @cached_property
    def gives_orders(self) -> bool:
        return gives_orders(f"{self.ad.text} {self.ad.brand} {self.ad.category}")

    @property
    def withheld(self) -> bool:
        """No language model is shown this ad, and none may reword or promote it."""
        return self.impersonal or self.gives_orders

    @property
    def pitch(self) -> str:
        """The only part of the ad that may be reworded."""
        return split_pitch(self.ad)[0]


@dataclass(frozen=True)
class Brief:
    """One user's shortlist, best first. It holds no user id, and no sensitive trait unless allowed."""

    entries: Sequence[Entry]
    candidates: Sequence[Candidate]
    allow_sensitive: bool = False
    usual: Mapping[str, float] = field(default_factory=dict)  # each term's median over the offered ads
    rewrites: int = 1  # of each pitch; more where the click model can choose among them
    # On the retry, what was wrong, by (candidate, "message" or "reason").
    faults: Mapping[tuple[int, str], list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Copy:
    candidate: int  # position in the brief
    message: str  # in place of the pitch
    reason: str  # empty for none
    alternatives: tuple[str, ...] = ()  # further messages


@dataclass(frozen=True)
class Draft:
    copies: Sequence[Copy] = ()  # the writer's choice first
    model: str | None = None
    failure: str | None = None  # why the service gave no reply, after its own retries
    fault: str | None = None  # why its reply cannot be read, which is worth the guard's retry


class Writer(Protocol):
    name: str
    usage: Counter[str]  # calls, cached replies and tokens so far

    def write(self, briefs: Sequence[Brief]) -> list[Draft]: ...
