"""From a database or an export to coded answers, and a reason for each person left out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.survey.bookkeeping import read_ids, read_states
from ctr_helpers.survey.database import UPGRADE, Trial, is_database, read_trial
from ctr_helpers.survey.design import Design, load_design
from ctr_helpers.survey.export import OTHER, Export, decode, open_export, read_factors
from ctr_helpers.survey.questions import Answers, Factors, fold

EVERYONE = "everyone"  # the one group of a design that names none
REASONS = [
    "preview, test or spam",
    "repeated response id",
    "withdrew",
    "not eligible",
    "did not finish",
    "eligibility not answered",
    "no group",
    "failed attention checks",
    "answered no item",
]


@dataclass(frozen=True)
class Responses:
    design: Design
    people: pd.DataFrame  # group, status ("analysed" or a reason), profile, items as points, explanation
    factors: pd.DataFrame | None  # 1 ticked, 0 not; missing for those who declined or may not have seen it
    source: str  # "simulated", "pilot", or "" for a real study
    notes: list[str] = field(default_factory=list)
    impressions: pd.DataFrame | None = None


def read_responses(source: str | Path | pd.DataFrame, design: Any = None) -> Responses:
    """Read our database, an export, or a folder that holds one export for each group."""
    if not isinstance(source, pd.DataFrame) and is_database(Path(source)):
        trial = read_trial(Path(source))
        if trial.table.empty:
            raise InputError(f"Nobody has taken part in {source} yet.")
        return _read_trial(trial, load_design(design or trial.design))
    design = load_design(design)
    if not isinstance(source, pd.DataFrame) and Path(source).is_dir():
        return _read_folder(Path(source), design)
    return _read_export(open_export(source, design), design)


def _scales(design: Design) -> dict[str, Answers]:
    """The possible answers to each question but the multi-select."""
    items = {item: design.scale_of(name) for name, c in design.constructs.items() for item in c.items}
    return {**design.eligibility, **design.profile, **items, **design.checks}


def _read_trial(trial: Trial, design: Design) -> Responses:
    """The site stores labels under the questions' own names, so nothing has to be found or guessed."""
    table, scales = trial.table, _scales(design)
    if unasked := [name for name in scales if name not in trial.design.questions]:
        raise InputError(f"The trial did not ask {', '.join(unasked)}, which this design has.")
    answers = {}
    for name, scale in scales.items():
        spellings = scale.spellings() | {fold(label): label for label in scale.labels}
        answers[name] = _decode(table[name].astype("str"), scale, name, spellings)
    people = table[["participant", "explanation"]].join(pd.DataFrame(answers))
    exact = set(table["group"].dropna()) <= set(design.groups)
    people["group"] = table["group"] if exact else _groups(table["group"].astype("str"), design)
    people = _coded(people, design, table["status"], None)
    factors = None
    if design.factors and trial.design.factors:
        rows = trial.ticks["participant"].map(pd.Series(table.index, table["participant"]))
        spellings = design.factors.spellings() | {fold(label): label for label in design.factors.labels}
        ticks = decode(trial.ticks["answer"].set_axis(rows).astype("str"), spellings, "factors")
        factors = _factor_table(ticks, design.factors, table["status"])
    notes = []
    if changed := [change.key for change in design.changes_from(trial.design)]:
        notes.append(f"The design differs from the trial's own in: {', '.join(changed)}.")
    for change in trial.changes.itertuples():
        what = "ctr-study was upgraded, which can change the ads chosen," if change.key == UPGRADE else ""
        what = what or f"`{change.key}` was changed"
        notes.append(f"{what} on {change.day}, after {change.enrolled} people had joined.")
    source = "pilot" if table["source"].iloc[0] == "pilot" else ""
    return Responses(design, people, factors, source, notes, trial.impressions)


def _read_folder(folder: Path, design: Design) -> Responses:
    files = {g: [path for path in folder.iterdir() if fold(path.stem) == fold(g)] for g in design.groups}
    if not files or any(len(paths) != 1 for paths in files.values()):
        raise InputError(f"The folder {folder} must hold one export named after each of {list(files)}.")
    parts = [_read_export(open_export(path, design), design, group) for group, (path,) in files.items()]
    people = pd.concat([part.people for part in parts], ignore_index=True)
    ticks = [pd.DataFrame(part.factors, index=part.people.index) for part in parts]
    factors = pd.concat(ticks, ignore_index=True)
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    return Responses(design, people, None if factors.empty else factors, max(p.source for p in parts), notes)


def _find_questions(export: Export, design: Design) -> dict[str, list[int]]:
    found, homes = {}, dict[int, str]()
    for name in _scales(design):
        question = design.questions[name]
        found[name] = export.find(name, question.text, question.column)
    for name, item in design.items.items():
        found[name] += export.find("", item.hypothetical)
        for column in found[name]:
            if homes.setdefault(column, name) != name:
                raise InputError(
                    f"The items {homes[column]} and {name} both read the column {export.title(column)!r}."
                )
    return found


def _read_export(export: Export, design: Design, group: str | None = None) -> Responses:
    found, notes = _find_questions(export, design), []
    absent = [name for name, columns in found.items() if not columns and name not in design.profile]
    group_columns = export.find(design.group_column) if design.groups and not group else None
    if group_columns == []:
        absent.append(f"the group (`group_column` is {design.group_column!r})")
    if absent:
        raise InputError(
            f"No column holds {', '.join(absent)}. A question is found by its name, its `text` or its "
            "`column` in the design; pass a design that describes this survey. The file's first headers "
            f"are {[export.title(column)[:40] for column in list(export.headers)[:8]]}."
        )
    if export.table.empty:
        raise InputError("The export has no rows of responses.")

    answers = {}
    for name, scale in _scales(design).items():
        if not found[name]:
            notes.append(f"No column holds {name}, so its balance is not tested.")
            answers[name] = pd.Series(index=export.table.index, dtype="str")
            continue
        cells = export.answers(name, found[name])
        answers[name] = _decode(cells, scale, name, scale.spellings())
        numbers = cells[cells.str.fullmatch(r"-?\d+") & ~cells.isin([*scale.labels, *scale.missing])]
        if scale.labels and not scale.codes and len(numbers):
            first = scale.points()[scale.labels[0]]
            notes.append(
                f"Numbers were read as {first:g} for the first label, and so on; `codes` changes that."
            )
    people = pd.DataFrame(answers)
    people["group"] = group or EVERYONE
    if group_columns:
        people["group"] = _groups(export.answers("the group", group_columns), design)
    ticks = read_factors(export, design.factors) if design.factors else None
    if design.factors and ticks is None:
        notes.append("No column holds the multi-select factors, so they are not analysed.")
    explanations = export.named([design.explanation_column])
    people["explanation"] = export.cells(explanations[0]) if explanations else None

    states, state_notes = read_states(export, design.completion)
    ids, id_notes = read_ids(export, design, people["group"])
    factors = _factor_table(ticks, design.factors, states) if design.factors and ticks is not None else None
    marks = {mark for column in export.named(["source"]) for mark in export.cells(column).unique()}
    source = next((mark for mark in ("simulated", "pilot") if mark in marks), "")
    notes = list(dict.fromkeys(notes + state_notes + id_notes))
    return Responses(design, _coded(people, design, states, ids), factors, source, notes)


def _decode(cells: pd.Series, scale: Answers, name: str, spellings: dict[str, str]) -> pd.Series:
    if not scale.labels:  # any answer stands as it is
        return cells.map(lambda cell: spellings.get(fold(cell), cell), na_action="ignore").astype("str")
    return decode(cells, spellings, name)


def _groups(cells: pd.Series, design: Design) -> pd.Series:
    """Someone who would not say, or whose cell is blank, has no group."""
    names = {fold(text): name for name, group in design.groups.items() for text in [name, *group.aliases]}
    no_answer = set(map(fold, [*design.scale.missing, *design.scale.ways_out()])) - set(names)
    return decode(cells.mask(cells.map(fold, na_action="ignore").isin(no_answer)), names, "group")


def _factor_table(ticks: pd.Series, factors: Factors, states: pd.Series) -> pd.DataFrame:
    """No tick counts as none only in a finished response."""
    options = list(dict.fromkeys([*factors.counted(), OTHER] if factors.other else factors.counted()))
    rows = states.index
    table = pd.DataFrame({option: rows.isin(ticks.index[ticks == option]) for option in options}, rows)
    answered = rows.isin(ticks.index[ticks.isin([*options, factors.none])])
    skipped = ~rows.isin(ticks.index) & (states == "done")
    return table.astype(float).where(answered | skipped, axis=0)


def failed_checks(answers: pd.DataFrame, design: Design, finished: pd.Series | bool = True) -> pd.Series:
    """How many attention checks each person failed. To finish without answering one is to fail it."""
    failed = pd.Series(0, answers.index)
    for name, check in design.checks.items():
        failed += ~answers[name].isin(check.accept) & (answers[name].notna() | finished)
    return failed


def _repeats(ids: pd.Series, states: pd.Series, gaps: pd.Series) -> pd.Series:
    """Of the rows with one id, a withdrawal stands; else the finished, the fullest, or the first."""
    flaws = [states == "not a person", states != "withdrawn", states == "unfinished", gaps]
    best_first = pd.concat(flaws, axis=1, ignore_index=True).sort_values(list(range(len(flaws)))).index
    return (ids.notna() & ids.loc[best_first].duplicated()).sort_index()


def _coded(people: pd.DataFrame, design: Design, states: pd.Series, ids: pd.Series | None) -> pd.DataFrame:
    """Items as points, and as `status` the first reason that applies to each person, or "analysed"."""
    scales, items = _scales(design), list(design.items)
    points = {
        name: people[name].where(people[name].isin(scales[name].counted())).map(scales[name].points())
        for name in items
    }
    people = people.drop(columns=items).join(pd.DataFrame(points, dtype=float))
    refused, unscreened = states == "ineligible", pd.Series(False, people.index)
    for name, screen in design.eligibility.items():
        answered = people[name].isin(screen.counted())
        refused |= answered & ~people[name].isin(screen.accept)
        unscreened |= ~answered
    gaps, nobody = people[items].isna().sum(axis=1), pd.Series(False, people.index)
    failed = failed_checks(people, design, states == "done")
    applies = [
        states == "not a person",
        nobody if ids is None else _repeats(ids, states, gaps),
        states == "withdrawn",
        refused,
        nobody if design.keep_unfinished else states == "unfinished",
        unscreened,
        people["group"].isna(),
        failed >= design.attention.exclude_at if design.attention else nobody,
        gaps == len(items),
    ]
    status = pd.Series("analysed", index=people.index).case_when(list(zip(applies, REASONS, strict=True)))
    return people.assign(status=status)
