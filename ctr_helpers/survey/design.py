"""The design file: what was asked, of whom, and how the answers are spelled."""

from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ctr_helpers.errors import InputError
from ctr_helpers.survey.questions import (
    Answers,
    Factors,
    Item,
    ProfileQuestion,
    Question,
    Screen,
    Strict,
    fold,
    require,
)

DEFAULT_DESIGN = Path(__file__).with_name("design.yaml")
MAX_DESIGN_BYTES = 1_000_000
MAX_ITEMS = 500
RESERVED = {"factors", "group", "status", "source", "explanation", "participant", "csrf", "agree"}


def _named(entries: Any) -> Any:
    """Expand two short forms: a list of names, and `name: question text`."""
    if isinstance(entries, list) and all(isinstance(name, str) for name in entries):
        return {name: {} for name in entries}
    if isinstance(entries, dict):
        return {name: {"text": entry} if isinstance(entry, str) else entry for name, entry in entries.items()}
    return entries


class Construct(Strict):
    title: str = ""
    items: Annotated[dict[str, Item], BeforeValidator(_named), Field(min_length=1)]
    reversed: list[str] = []
    descriptive: bool = False
    scale: Answers | None = None


class Group(Strict):
    ads: Literal["pipeline", "ensemble", "random"] | None = None
    aliases: list[str] = []


class Site(Strict):
    title: str
    consent: str = Field(min_length=1)
    contact: str = ""
    pilot: bool = False
    block_size: int = Field(6, ge=1, le=120)
    categories: list[str] = Field(min_length=1)
    category_field: str = ""
    text_column: str = ""
    writer: Literal["template", "local", "gemini"] = "template"
    writer_seconds: float = Field(20, gt=0, le=600)
    embedder: Literal["minilm", "tfidf", "gemini"] = "minilm"


class Design(Strict):
    groups: Annotated[dict[str, Group], BeforeValidator(_named), Field(max_length=12)] = {}
    group_column: str = "group"
    site: Site | None = None
    eligibility: dict[str, Screen] = {}
    profile: Annotated[dict[str, ProfileQuestion], BeforeValidator(_named)] = {}
    scale: Answers = Answers()
    constructs: dict[str, Construct] = Field(min_length=1)
    factors: Factors | None = None
    explanation_column: str = "explanation"
    keep_unfinished: bool = False
    min_answered: float = Field(0.5, gt=0, le=1)
    smallest_effect: float = Field(0.3, ge=0.01, lt=1)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        require(len(self.items) <= MAX_ITEMS, f"a design may have {MAX_ITEMS} items at most")
        names = [*RESERVED, *self.eligibility, *self.profile]
        for name, construct in self.constructs.items():
            names += construct.items
            strays = sorted(set(construct.reversed) - set(construct.items))
            require(not strays, f"{name} reverses {strays}, which are not among its items")
            require(len(self.scale_of(name).labels) > 1, f"{name} needs a `scale` of two or more `labels`")
        twice = [name for name, count in Counter(names).items() if count > 1]
        require(not twice, f"the question names {twice} are reserved or used twice")
        require(len(set(self.titles.values())) == len(self.constructs), "two constructs share a title")
        spellings = [fold(text) for name, group in self.groups.items() for text in {name, *group.aliases}]
        require(len(set(spellings)) == len(spellings), "two groups share a name or an alias")
        return self

    def scale_of(self, construct: str) -> Answers:
        return self.constructs[construct].scale or self.scale

    @property
    def titles(self) -> dict[str, str]:
        return {name: construct.title or name for name, construct in self.constructs.items()}

    @property
    def items(self) -> dict[str, Item]:
        return {
            name: item for construct in self.constructs.values() for name, item in construct.items.items()
        }

    @property
    def headers(self) -> dict[str, str]:
        """The header under which each question, the group and the explanation are exported."""
        factors = {"factors": self.factors} if self.factors else {}
        questions: dict[str, Question | Item] = {**self.eligibility, **self.profile, **self.items, **factors}
        own = {"group": self.group_column, "explanation": self.explanation_column}
        return own | {name: question.column or name for name, question in questions.items()}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.groups, 2))

    @property
    def tests(self) -> int:
        """The size of the family that Holm's method corrects."""
        return len(self.pairs) * sum(not construct.descriptive for construct in self.constructs.values())

    def differences(self, other: "Design") -> list[str]:
        """The top-level keys that differ, in content or in order."""
        keys = Design.model_fields
        return [k for k in keys if self.model_dump_json(include={k}) != other.model_dump_json(include={k})]


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, where other loaders turn the answer No into False."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        for key, count in Counter(k.value for k, _ in node.value if isinstance(k.value, str)).items():
            if count > 1:  # the later one would silently replace the earlier
                raise yaml.YAMLError(f"the block at line {node.start_mark.line + 1} has {key!r} twice")
        return super().construct_mapping(node, deep)


def load_design(source: "Design | dict[str, Any] | str | Path | None" = None) -> Design:
    """Read a design from a YAML file or a dict. With no source, it is paper A's."""
    name, content = "The design", source
    try:
        if not isinstance(source, Design | dict):
            path = Path(source or DEFAULT_DESIGN)
            name = f"The design {path}"
            if path.stat().st_size > MAX_DESIGN_BYTES:
                raise InputError(f"{name} is over the limit of {MAX_DESIGN_BYTES:,} bytes.")
            content = yaml.load(path.read_bytes(), _TextLoader)
        return Design.model_validate(content)
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name} cannot be read: {error}") from error
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, e['loc'])) or 'top level'}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()[:10]
        ]
        raise InputError(f"{name} is not valid.\n  " + "\n  ".join(problems)) from error
