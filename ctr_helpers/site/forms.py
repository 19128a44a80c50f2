"""The design's questions, as the pages ask them."""

from typing import NamedTuple

from starlette.datastructures import FormData

from ctr_helpers.survey.design import Design
from ctr_helpers.survey.questions import OPT_OUT


class Field(NamedTuple):
    name: str
    text: str
    options: list[str]


def screening(design: Design) -> list[Field]:
    return [Field(name, question.text, question.labels) for name, question in design.eligibility.items()]


def profile(design: Design) -> list[Field]:
    return [
        Field(name, q.text, list(dict.fromkeys([*q.labels, OPT_OUT]))) for name, q in design.profile.items()
    ]


def questionnaire(design: Design, group: str) -> list[Field]:
    explained = design.groups[group].ads == "pipeline"
    return [
        Field(name, item.text if explained else item.hypothetical or item.text, [*scale.labels, OPT_OUT])
        for construct, scale in ((c, design.scale_of(key)) for key, c in design.constructs.items())
        for name, item in construct.items.items()
    ]


def read_answers(fields: list[Field], form: FormData) -> tuple[dict[str, str], list[Field]]:
    """The valid answers, and the questions that have none. Only the design's own labels are ever stored."""
    answers = {field.name: str(form[field.name]) for field in fields if form.get(field.name) in field.options}
    return answers, [field for field in fields if field.name not in answers]


def read_dwell(form: FormData, ads: int) -> dict[int, float]:
    """Seconds on screen by rank, from the milliseconds that the page's script counted."""
    posted = {rank: str(form.get(f"dwell_{rank}", "")) for rank in range(1, ads + 1)}
    return {rank: int(text) / 1000 for rank, text in posted.items() if text.isdecimal() and len(text) < 12}
