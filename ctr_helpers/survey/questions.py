"""A design's questions, and the spellings that their answers may have."""

import unicodedata
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

OPT_OUT = "Prefer not to say"  # offered by the website, and a missing answer everywhere
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")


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
    codes: list[str] = []  # the export's code for each label; by default 1, 2, 3, ...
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

    def spellings(self) -> dict[str, str | None]:
        """Each accepted spelling, folded, and the label that it stands for (None: no answer)."""
        labels = {fold(label): label for label in self.labels}
        numbered = any(label.isdecimal() for label in labels)
        codes = self.codes or ([] if numbered else [str(n + 1) for n in range(len(labels))])
        return {
            fold(OPT_OUT): None,
            **labels,
            **dict(zip(map(fold, codes), self.labels, strict=False)),
            **{fold(alias): labels[fold(label)] for alias, label in self.aliases.items()},
            **dict.fromkeys(map(fold, self.missing)),
        }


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

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        require(len(self.values) in (0, len(self.labels)), "give one value for each label")
        return self


class Factors(Question):
    labels: list[str] = Field(min_length=1)
    other: bool = False  # count write-in answers as "Other"


class Item(Strict):
    text: str = ""
    column: str = ""
    hypothetical: str = ""
