"""A design's questions, and the spellings that their answers may have."""

import re
import unicodedata
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

OPT_OUT = "Prefer not to say"  # offered by the website, and a missing answer everywhere
NONE_OF_THESE = "None of these"
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")
_NUMBER = r"[-+]?\d+(?:\.\d+)?"


def fold(text: str) -> str:
    """Text without the differences that editors add: case, spacing, curly quotes and dashes."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Answers(Strict):
    labels: list[str] = []
    codes: list[str] = []  # the export's code for each label; by default its point
    aliases: dict[str, str] = {}
    missing: list[str] = []

    @model_validator(mode="after")
    def _check_spellings(self) -> Self:
        labels = [fold(label) for label in self.labels]
        require(len(set(labels)) == len(labels), "a label is listed twice")
        require(len(set(self.codes)) == len(self.codes), "a code is listed twice")
        require(len(self.codes) in (0, len(labels)), "give one code for each label")
        for alias, label in self.aliases.items():
            require(fold(label) in labels, f"the alias {alias!r} must point to one of {self.labels}")
            # Mapping the one stray code would leave the others silently shifted.
            require(self.codes or not alias.isdecimal(), f"{alias} is a code: list them all under `codes`")
        return self

    def own_numbers(self) -> list[float] | None:
        """The numbers that the answers carry, as 0 to 10 and "-2 (bad)" to "+2 (good)" do, if they rise."""
        labels = [fold(label) for label in self.labels]
        if labels and all(re.fullmatch(_NUMBER, label) for label in labels):
            numbers = [float(label) for label in labels]
            return numbers if numbers == sorted(set(numbers)) else None
        # Among words, a number counts only as one step of a row: "1 day" and "4 weeks" are no scale points.
        found = [re.fullmatch(rf"({_NUMBER})(?:[^\d+]\D*)?|\D*\(({_NUMBER})\)", label) for label in labels]
        starts = [float(match[1] or match[2]) - place for place, match in enumerate(found) if match]
        if len(starts) > 1 and len(set(starts)) == 1:
            return [starts[0] + place for place in range(len(labels))]
        return None

    def points(self) -> dict[str, float]:
        """What each label counts as: its own number, or its code in a row from 0 or below, or 1, 2, 3..."""
        rows = (range(start, start + len(self.labels)) for start in range(-len(self.labels), 1))
        coded = next((row for row in rows if self.codes == [str(number) for number in row]), None)
        numbers = self.own_numbers() or coded or range(1, len(self.labels) + 1)
        return dict(zip(self.labels, numbers, strict=True))

    def spellings(self) -> dict[str, str]:
        """Each accepted spelling, folded, and the label or the way of not answering that it stands for."""
        labels = {fold(label): label for label in self.labels}
        codes = self.codes
        if not codes and (self.own_numbers() or not any(label.isdecimal() for label in labels)):
            codes = [f"{point:g}" for point in self.points().values()]
        return {
            fold(OPT_OUT): OPT_OUT,
            **labels,
            **dict(zip(map(fold, codes), self.labels, strict=False)),
            **{fold(alias): labels[fold(label)] for alias, label in self.aliases.items()},
            **{fold(answer): labels.get(fold(answer), answer) for answer in self.missing},
        }

    def counted(self) -> list[str]:
        """The labels that are answers."""
        missing = set(map(fold, self.missing))
        return [label for label in self.labels if fold(label) not in missing]

    def ways_out(self) -> list[str]:
        """The ways of not answering that a page offers. A number under `missing` is only an export's code."""
        labels = set(map(fold, self.labels))
        offered = {fold(answer): answer for answer in [*self.missing, OPT_OUT]}
        return [
            answer
            for folded, answer in offered.items()
            if folded and folded not in labels and not re.fullmatch(_NUMBER, folded)
        ]


class Question(Answers):
    text: str = ""
    column: str = ""


class Screen(Question):
    accept: list[str] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_accept(self) -> Self:
        require(set(self.accept) <= set(self.labels), "each answer under `accept` must be among `labels`")
        return self


class ProfileQuestion(Question):
    field: str = ""
    values: list[str] = []  # the model's spelling of each label
    text_only: bool = False  # the model lacks this field, and only the reranker reads it
    interests: bool = False  # the field holds interests, though its name does not say so

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        require(len(self.values) in (0, len(self.labels)), "give one value for each label")
        return self


class Factors(Question):
    labels: list[str] = Field(min_length=1)
    other: bool = False  # count write-in answers as "Other"

    @property
    def none(self) -> str:
        """The answer that says that no option applies: the design's own, if it has one."""
        own = (
            label for label in self.labels if re.fullmatch(r"none( of (these|them|the above))?", fold(label))
        )
        return next(own, NONE_OF_THESE)

    def spellings(self) -> dict[str, str]:
        return {fold(self.none): self.none} | super().spellings()


class AttentionCheck(Question):
    accept: list[str] = Field(min_length=1)  # with no `labels` of its own, it is answered on the `scale`


class Item(Strict):
    text: str = ""
    column: str = ""
    hypothetical: str = ""
