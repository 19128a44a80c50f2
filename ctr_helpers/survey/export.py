"""Find questions in a survey tool's export, and turn its cells into the design's labels."""

import re
from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.survey.questions import Factors, fold

OTHER = "Other"
_TICKED = {"yes", "y", "1", "true", "checked", "selected"}
_UNTICKED = {"no", "n", "0", "false", "unchecked", "not selected", "n/a", "-99"}
_QUALTRICS_NUMBERS = {"startdate", "enddate", "recordeddate", "progress", "duration(inseconds)"}


def _is_question_text(row: pd.Series) -> bool:
    """Under Qualtrics' own dates and numbers stand their names again, or a translation of each."""
    pairs = ([fold(str(text)).replace(" ", "") for text in pair] for pair in row.dropna().items())
    own = {header: cell for header, cell in pairs if header in _QUALTRICS_NUMBERS}
    if re.search(r"\d", "".join(own.values())):
        return False
    return any(header == cell for header, cell in own.items()) or len(set(own.values())) >= 3


class Export:
    """A table from `read_table`, whose columns can be looked up by question name or by question text."""

    def __init__(self, table: pd.DataFrame) -> None:
        table = table.dropna(how="all").rename(columns=str).reset_index(drop=True)
        self.headings = {column: [fold(column)] for column in table}
        # Qualtrics puts the question text under the header and, in CSV only, a row of import ids.
        top = table.head(2).astype("str")
        ids = top.index[[row.str.startswith('{"ImportId"').any() for _, row in top.iterrows()]]
        table = table.drop(index=ids)
        if len(top) and 0 not in ids and (len(ids) or _is_question_text(top.iloc[0])):
            for column, text in top.iloc[0].dropna().items():
                self.headings[str(column)].append(fold(text))
            table = table.drop(index=0)
        self.table = table.reset_index(drop=True)

    def cells(self, column: str) -> pd.Series:
        cells = self.table[column].astype("str")
        # A spreadsheet can rewrite the code 3 as 3.00E+00.
        numbers = [text for text in cells.dropna().unique() if re.fullmatch(r"\d(\.\d+)?[eE]\+?0*\d", text)]
        return cells.replace({text: f"{float(text):g}" for text in numbers}) if numbers else cells

    def named(self, *names: str) -> pd.Series | None:
        """The first column whose folded header is one of these."""
        found = [column for column, headings in self.headings.items() if headings[0] in names]
        return self.cells(found[0]) if found else None

    def find(self, name: str, text: str = "", column: str = "") -> list[str]:
        """The columns that hold a question: by the design's `column`, else its name, else its text."""
        if column in self.table:
            return [column]
        for wanted in filter(None, map(fold, [column] if column else [name, text])):
            # Grids are headed "question [row]" or "question - row"; LimeSurvey can write "code. text".
            it = re.escape(wanted).replace("_", "[_ ]")
            for form in rf"(\S+\. )?{it}", rf".*\[{it}\]|.* - {it}|{it}\. .*":
                if found := self.matching(rf"({form})( \(\d+\))?"):  # the reader numbers repeated headers
                    return found
        return []

    def matching(self, pattern: str) -> list[str]:
        fits = re.compile(pattern).fullmatch
        return [column for column, headings in self.headings.items() if any(map(fits, headings))]

    def answers(self, name: str, columns: list[str]) -> pd.Series:
        """One question's cells. A form with a branch for each group spreads them over several columns."""
        cells = [self.cells(column) for column in dict.fromkeys(columns)]
        if np.any(sum(part.notna() for part in cells) > 1):
            raise InputError(
                f"Several columns could hold {name}: {[column[-80:] for column in columns]}. "
                "Give the right header as its `column` in the design."
            )
        return reduce(pd.Series.fillna, cells)


def decode(cells: pd.Series, spellings: Mapping[str, str | None], name: str) -> pd.Series:
    """Cells as labels. An answer that the design does not list is an error, never a missing value."""
    counts = cells.value_counts()
    unknown = counts[[fold(value) not in spellings for value in counts.index]]
    if len(unknown):
        found = ", ".join(f"{str(value)[:60]!r} ({count} times)" for value, count in unknown.head(5).items())
        labels = list(dict.fromkeys(filter(None, spellings.values())))
        if name == "group":
            fix = "list it under that group's `aliases`"
        elif unknown.index.str.fullmatch(r"[A-Za-z]{0,2}-?[\d.]+").all():
            fix = "give the file's code for every label, in order, under `codes`, or list it under `missing`"
        else:
            fix = "map it to a label under `aliases`, or list it under `missing`"
        raise InputError(f"{name} has the answer {found}, which is none of {labels}. In the design, {fix}.")
    return cells.map({value: spellings[fold(value)] for value in counts.index}).astype("str")


def read_factors(export: Export, factors: Factors, unfinished: pd.Series) -> pd.DataFrame | None:
    """One column per option: 1 ticked, 0 not, and missing for people who declined or may not have seen it."""
    stems = "|".join(re.escape(fold(stem)) for stem in (factors.column, factors.text, "factors") if stem)
    spellings, columns = factors.spellings(), {}
    for label in factors.labels:  # LimeSurvey, and Qualtrics on request, give each option its own column
        option = "|".join(re.escape(text) for text, meaning in spellings.items() if meaning == label)
        form = rf"(\S+\. )?({stems})( ?\[(sq0*)?({option})\]|( - selected choice)? - ({option})|_({option}))"
        # The option's own text is surer than a code in the header.
        by_text = export.matching(rf"(\S+\. )?({stems}).*(\[|- ){re.escape(fold(label))}\]?")
        columns[label] = by_text or export.matching(form)
    no_answer = [text for text, meaning in spellings.items() if meaning is None]
    if all(len(found) == 1 for found in columns.values()):
        cells = pd.DataFrame({label: export.cells(found[0]) for label, found in columns.items()})
        ticks = pd.DataFrame({label: _ticks(cells[label], label, spellings) for label in columns})
        no_answer.append("n/a")  # LimeSurvey's mark for a question that was not shown
    elif joined := export.find("factors", factors.text, factors.column):
        cells = export.answers("factors", joined).to_frame("factors")
        ticks = _split(cells["factors"], factors)
    elif any(columns.values()):
        unclear = [label for label, found in columns.items() if len(found) != 1]
        raise InputError(f"The factors {unclear} do not have exactly one column each, as the others do.")
    else:
        return None
    declined = cells.map(fold, na_action="ignore").isin(no_answer).all(axis=1)
    return ticks.astype(float).where(ticks.any(axis=1) | ~(unfinished | declined), axis=0)


def _ticks(cells: pd.Series, label: str, spellings: Mapping[str, str | None]) -> pd.Series:
    own = [text for text, meaning in spellings.items() if meaning == label]
    states = dict.fromkeys(_UNTICKED, "No") | dict.fromkeys([*_TICKED, *own], "Yes")
    return decode(cells, states, f"factors [{label}]") == "Yes"


def _split(cells: pd.Series, factors: Factors) -> pd.DataFrame:
    """Match whole options, longest first, because an option may itself hold a comma."""
    spellings = factors.spellings()
    options = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    piece = re.compile(rf"[,;| ]*((?:{options})(?= ?(?:[,;|]|$))|[^,;|]+)")
    pieces = cells.dropna().map(lambda cell: piece.findall(fold(cell))).explode().dropna().astype("str")
    pieces = pieces[pieces.str.strip() != ""]
    if factors.other:
        spellings = dict.fromkeys(map(fold, pieces), OTHER) | spellings
    chosen = decode(pieces, spellings, "factors")
    labels = dict.fromkeys([*factors.labels, *[OTHER] * factors.other])
    return pd.DataFrame({label: cells.index.isin(chosen.index[chosen == label]) for label in labels})
