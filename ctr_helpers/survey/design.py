"""The design file: what was asked, of whom, and how the answers are spelled."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import quote

import yaml
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ctr_helpers.errors import InputError
from ctr_helpers.survey.questions import (
    Answers,
    AttentionCheck,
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


class Panel(Strict):
    """Where paid participants come from. In a link, {id} stands for the participant's id."""

    name: str = Field(min_length=1)
    id_parameter: str = Field(pattern=r"^[\w.-]+$")
    finished: str = ""  # without this link, the last page gives a completion code
    screened_out: str = ""
    declined: str = ""  # also for those who withdraw early, or find the study closed

    @model_validator(mode="after")
    def _check_links(self) -> Self:
        for link in filter(None, [self.finished, self.screened_out, self.declined]):
            require(re.fullmatch(r"https?://[^\s/]+\S*", link), f"{link!r} is not an http or https link")
            unfilled = re.search(r"[{}]|survey_code=(X*|%\w+%)(&|$)", link.replace("{id}", "id"))
            require(not unfilled, f"write {{id}} where the participant's id belongs in {link!r}")
        others = (self.screened_out, self.declined)
        require(
            not self.finished or self.finished not in others, "only finishers may get the `finished` link"
        )
        return self

    def link(self, outcome: str, panel_id: str | None) -> str:
        """The link for "finished", "screened_out" or "declined". None is given if it needs a lost id."""
        link: str = getattr(self, outcome)
        if "{id}" in link and not panel_id:
            return ""
        return link.replace("{id}", quote(panel_id or "", safe=""))


class Site(Strict):
    title: str
    consent: str = Field(min_length=1)
    contact: str = ""
    pilot: bool = False
    block_size: int = Field(6, ge=1, le=120)
    categories: list[str] = Field(min_length=1)
    category_field: str = ""
    text_column: str = ""
    panel: Panel | None = None
    target: int | None = Field(None, ge=1)  # enrolment closes when this many have finished
    shortlist: int = Field(5, ge=5)  # how many of the model's best ads are reranked; paper A takes five
    writer: Literal["template", "local", "gemini", "openai"] = "template"
    writer_model: str = ""
    writer_provider: str = ""  # who runs the `openai` writer's server, for the consent page
    writer_seconds: float = Field(20, gt=0, le=600)
    embedder: Literal["minilm", "tfidf", "gemini"] = "minilm"


class Attention(Strict):
    checks: dict[str, AttentionCheck] = Field(min_length=1)
    exclude_at: int = Field(ge=1)  # failed checks. It has no default: the rule is the researcher's to state

    @property
    def rule(self) -> str:
        return (
            f"Whoever fails {self.exclude_at} or more attention checks, of {len(self.checks)}, is left out."
        )


class Completion(Strict):
    """An export's column that says who finished."""

    column: str = Field(min_length=1)
    finished: list[str] = []  # by default the usual words, or any date


class Change(NamedTuple):
    path: tuple[str, ...]
    before: Any
    after: Any

    @property
    def key(self) -> str:
        return ".".join(self.path)


def _changes(before: Any, after: Any, path: tuple[str, ...] = ()) -> Iterator[Change]:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        if before != after:
            yield Change(path, before, after)
    elif list(before) != list(after):
        yield Change(path, list(before), list(after))
    else:
        for key in before:
            yield from _changes(before[key], after[key], (*path, key))


class Design(Strict):
    title: str = ""  # of the report; by default the site's
    groups: Annotated[dict[str, Group], BeforeValidator(_named), Field(max_length=12)] = {}
    group_column: str = "group"
    site: Site | None = None
    eligibility: dict[str, Screen] = {}
    profile: Annotated[dict[str, ProfileQuestion], BeforeValidator(_named)] = {}
    scale: Answers = Answers()
    constructs: dict[str, Construct] = Field(min_length=1)
    factors: Factors | None = None
    attention: Attention | None = None
    explanation_column: str = "explanation"
    id_column: str = ""
    completion: Completion | None = None
    sheet: str = ""
    keep_unfinished: bool = False
    min_answered: float = Field(0.5, gt=0, le=1)
    smallest_effect: float = Field(0.3, ge=0.01, lt=1)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        require(len(self.items) <= MAX_ITEMS, f"a design may have {MAX_ITEMS} items at most")
        names = [*RESERVED, *self.eligibility, *self.profile, *self.checks]
        for name, check in self.checks.items():
            known = set(check.accept) <= set(check.labels)
            require(known, f"each answer that {name} accepts must be among its `labels` or the `scale`'s")
        if self.attention:
            require(
                self.attention.exclude_at <= len(self.checks), "`exclude_at` is over the number of checks"
            )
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
    def checks(self) -> dict[str, AttentionCheck]:
        """The attention checks, each with its answers."""
        checks = self.attention.checks if self.attention else {}
        return {
            name: check if check.labels else check.model_copy(update=dict(self.scale))
            for name, check in checks.items()
        }

    @property
    def questions(self) -> dict[str, Question | Item]:
        factors = {"factors": self.factors} if self.factors else {}
        return {**self.eligibility, **self.profile, **self.items, **self.checks, **factors}

    @property
    def headers(self) -> dict[str, str]:
        """The header under which each question, the group and the explanation are exported."""
        own = {"group": self.group_column, "explanation": self.explanation_column}
        return own | {name: question.column or name for name, question in self.questions.items()}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.groups, 2))

    @property
    def tests(self) -> int:
        """The size of the family that Holm's method corrects."""
        return len(self.pairs) * sum(not construct.descriptive for construct in self.constructs.values())

    def changes_from(self, earlier: "Design") -> list[Change]:
        """Each key that differs, in content or in order."""
        return list(_changes(earlier.model_dump(), self.model_dump()))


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
