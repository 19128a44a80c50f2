"""From a database or an export to coded answers, and a reason for each person left out."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ctr_helpers.data import read_table
from ctr_helpers.errors import InputError
from ctr_helpers.survey.database import is_database, read_trial
from ctr_helpers.survey.design import Design, load_design
from ctr_helpers.survey.export import Export, decode, read_factors
from ctr_helpers.survey.questions import Answers, fold

EVERYONE = "everyone"  # the one group of a design that names none
# Qualtrics' response types for previews, generated test responses and spam, as labels and as codes.
_NOT_PEOPLE = ["survey preview", "survey test", "spam", "preview spam", "imported spam", "offline preview"]
_NOT_PEOPLE_CODES = ["1", "2", "8", "9", "12", "17"]
REASONS = [
    "preview, test or spam",
    "repeated response id",
    "withdrew",
    "not eligible",
    "did not finish",
    "eligibility not answered",
    "no group",
    "answered no item",
]


@dataclass(frozen=True)
class Responses:
    design: Design
    people: pd.DataFrame  # group, status ("analysed" or a reason), profile, items as points, explanation
    factors: pd.DataFrame | None
    source: str  # "simulated", "pilot", or "" for a real study
    notes: list[str] = field(default_factory=list)
    impressions: pd.DataFrame | None = None


def read_responses(source: str | Path | pd.DataFrame, design: Any = None) -> Responses:
    """Read our database, an export, or a folder that holds one export for each group."""
    if not isinstance(source, pd.DataFrame) and is_database(Path(source)):
        trial = read_trial(Path(source))
        design = load_design(design or trial.design)
        if trial.table.empty:
            raise InputError(f"Nobody has taken part in {source} yet.")
        responses = _code(Export(read_table(trial.table.rename(columns=design.headers))), design)
        responses.people["participant"] = trial.table["participant"]
        if changed := design.differences(trial.design):
            responses.notes.append(f"The design differs from the trial's own in: {', '.join(changed)}.")
        return replace(responses, impressions=trial.impressions)
    design = load_design(design)
    if not isinstance(source, pd.DataFrame) and Path(source).is_dir():
        return _read_folder(Path(source), design)
    return _code(Export(read_table(source)), design)


def _read_folder(folder: Path, design: Design) -> Responses:
    files = {g: [path for path in folder.iterdir() if fold(path.stem) == fold(g)] for g in design.groups}
    if not files or any(len(paths) != 1 for paths in files.values()):
        raise InputError(f"The folder {folder} must hold one export named after each of {list(files)}.")
    parts = [_code(Export(read_table(path)), design, group) for group, (path,) in files.items()]
    people = pd.concat([part.people for part in parts], ignore_index=True)
    ticks = [pd.DataFrame(part.factors, index=part.people.index) for part in parts]
    factors = pd.concat(ticks, ignore_index=True)
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    return Responses(design, people, None if factors.empty else factors, max(p.source for p in parts), notes)


def _code(export: Export, design: Design, group: str | None = None) -> Responses:
    if export.table.empty:
        raise InputError("There are no responses to analyse.")
    people = pd.DataFrame({"group": group or EVERYONE}, index=export.table.index)
    absent, notes = [], []

    def read(name: str, answers: Answers, columns: list[str]) -> pd.Series:
        if not columns:
            absent.append(name)
            return pd.Series(index=people.index, dtype="str")
        merged = export.answers(name, columns)
        if not answers.labels:
            return merged.mask(merged.map(fold, na_action="ignore").isin(list(answers.spellings())))
        if not answers.codes and "1" not in answers.labels and merged.str.fullmatch(r"\d+").any():
            notes.append("Numbers were read as 1 for the first label, 2 for the next; `codes` changes that.")
        return decode(merged, answers.spellings(), name)

    for name, question in (design.eligibility | design.profile).items():
        people[name] = read(name, question, export.find(name, question.text, question.column))
    if unasked := [name for name in absent if name in design.profile]:
        notes.append(f"No column holds {', '.join(unasked)}, so its balance is not tested.")
    points, homes = {}, dict[str, str]()
    for construct_name, construct in design.constructs.items():
        scale = design.scale_of(construct_name)
        for name, item in construct.items.items():
            columns = export.find(name, item.text, item.column) + export.find("", item.hypothetical)
            for column in columns:
                if homes.setdefault(column, name) != name:
                    raise InputError(f"The items {homes[column]} and {name} both read the column {column!r}.")
            answers = read(name, scale, columns)
            points[name] = answers.map({label: n + 1 for n, label in enumerate(scale.labels)}).astype(float)
    people = people.join(pd.DataFrame(points))
    if design.groups and not group:
        if columns := export.find(design.group_column):
            names = {fold(text): name for name, g in design.groups.items() for text in [name, *g.aliases]}
            people["group"] = decode(export.answers("the group", columns), names, "group")
        else:
            absent.append(f"the group (`group_column` is {design.group_column!r})")
    if needed := [name for name in absent if name not in design.profile]:
        raise InputError(
            f"No column holds {', '.join(needed)}. A question is found by its name, its `text` or its "
            "`column` in the design; pass a design that describes this survey. The file's first headers "
            f"are {[column[:40] for column in export.table.columns[:8]]}."
        )

    factors = read_factors(export, design.factors, _unfinished(export)) if design.factors else None
    if design.factors and factors is None:
        notes.append("No column holds the multi-select factors, so they are not analysed.")
    people["explanation"] = export.named(fold(design.explanation_column))
    people["status"] = _status(export, design, people, list(points))
    marks = export.named("source")
    source = next((m for m in ("simulated", "pilot") if marks is not None and (marks == m).any()), "")
    return Responses(design, people, factors, source, list(dict.fromkeys(notes)))


def _column(export: Export, *names: str, default: str | None = None) -> pd.Series:
    cells = export.named(*names)
    return pd.Series(default, index=export.table.index, dtype="str") if cells is None else cells


def _unfinished(export: Export) -> pd.Series:
    finished = dict.fromkeys(["true", "1", "yes"], "True") | dict.fromkeys(["false", "0", "no"], "False")
    return (
        (decode(_column(export, "finished"), finished, "Finished") == "False")  # Qualtrics
        | _column(export, "submitdate", "date submitted", default="submitted").isna()  # LimeSurvey
        | (_column(export, "status", "response type").str.casefold() == "unfinished")
    )


def _status(export: Export, design: Design, people: pd.DataFrame, items: list[str]) -> pd.Series:
    """The first reason that applies to each person, or "analysed"."""
    status, unfinished = _column(export, "status", "response type").str.casefold(), _unfinished(export)
    is_qualtrics = export.named("responseid", "startdate") is not None
    not_person = status.isin(_NOT_PEOPLE + _NOT_PEOPLE_CODES * is_qualtrics)
    # Of the rows with one id, a withdrawal stands; else the finished row, then the fullest, then the first.
    flaws = [not_person, status != "withdrawn", unfinished, people[items].isna().sum(axis=1)]
    best_first = pd.concat(flaws, axis=1, ignore_index=True).sort_values(list(range(len(flaws)))).index
    ids = _column(export, "responseid", "response id").loc[best_first]
    refused = status == "ineligible"
    for name, screen in design.eligibility.items():
        refused |= people[name].notna() & ~people[name].isin(screen.accept)
    applies = [
        not_person,
        (ids.notna() & ids.duplicated()).sort_index(),
        status == "withdrawn",
        refused,
        unfinished & (not design.keep_unfinished),
        people[list(design.eligibility)].isna().any(axis=1),
        people["group"].isna(),
        people[items].isna().all(axis=1),
    ]
    return pd.Series("analysed", index=people.index).case_when(list(zip(applies, REASONS, strict=True)))
