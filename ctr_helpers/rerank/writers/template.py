"""No language model: each ad keeps its own words, and each reason is the one that the ranking gives."""

from collections import Counter
from collections.abc import Sequence

from ctr_helpers.rerank.briefs import Brief, Copy, Draft


def untouched(brief: Brief) -> list[Copy]:
    return [Copy(index, candidate.pitch, "") for index, candidate in enumerate(brief.candidates)]


class TemplateWriter:
    name = "template"

    def __init__(self) -> None:
        self.usage: Counter[str] = Counter()

    def write(self, briefs: Sequence[Brief]) -> list[Draft]:
        return [Draft(untouched(brief)) for brief in briefs]
