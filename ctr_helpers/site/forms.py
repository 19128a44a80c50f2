"""The design's questions, as the pages ask them."""

from collections.abc import Mapping
from typing import NamedTuple

from starlette.datastructures import FormData

from ctr_helpers.survey.design import Design
from ctr_helpers.survey.questions import OPT_OUT, Question


class Field(NamedTuple):
    name: str
    text: str
    labels: list[str]
    ways_out: list[str]  # answers that stand alone, or count as none


def _fields(questions: Mapping[str, Question]) -> list[Field]:
    return [Field(name, q.text, q.labels, q.ways_out()) for name, q in questions.items()]


def screening(design: Design) -> list[Field]:
    """Whoever would rather not answer these can decline to take part."""
    fields = _fields(design.eligibility)
    return [field._replace(ways_out=[way for way in field.ways_out if way != OPT_OUT]) for field in fields]


def profile(design: Design) -> list[Field]:
    return _fields(design.profile)


def questionnaire(design: Design, explained: bool) -> list[Field]:
    """The items in order, with the attention checks spread evenly among them."""
    fields = []
    for key, construct in design.constructs.items():
        scale = design.scale_of(key)
        for name, item in construct.items.items():
            text = item.text if explained else item.hypothetical or item.text
            fields.append(Field(name, text, scale.labels, scale.ways_out()))
    items, checks = len(fields), _fields(design.checks)
    for number, check in enumerate(checks):
        fields.insert(number + items * (number + 1) // (len(checks) + 1), check)
    return fields


def multi_select(design: Design) -> Field | None:
    if not (factors := design.factors):
        return None
    options = [label for label in factors.labels if label != factors.none]
    return Field("factors", factors.text, options, list(dict.fromkeys([factors.none, *factors.ways_out()])))


def read_answers(fields: list[Field], form: FormData) -> tuple[dict[str, str], list[Field]]:
    """The valid answers, and the questions that have none. Only the design's own labels are ever stored."""
    valid = [field.name for field in fields if form.get(field.name) in [*field.labels, *field.ways_out]]
    answers = {name: str(form[name]) for name in valid}
    return answers, [field for field in fields if field.name not in answers]


def read_ticks(field: Field, form: FormData) -> tuple[list[str], bool]:
    """The valid ticks, and whether they are an answer: some of the options, or one way out."""
    ticked = [option for option in [*field.labels, *field.ways_out] if option in form.getlist(field.name)]
    contradictory = len(ticked) > 1 and any(option in field.ways_out for option in ticked)
    return ticked, bool(ticked) and not contradictory


def read_dwell(form: FormData, ads: int) -> dict[int, float]:
    """Seconds on screen by rank, from the milliseconds that the page's script counted."""
    posted = {rank: str(form.get(f"dwell_{rank}", "")) for rank in range(1, ads + 1)}
    return {rank: int(text) / 1000 for rank, text in posted.items() if text.isdecimal() and len(text) < 12}
