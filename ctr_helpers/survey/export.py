"""Find a design's questions in a survey tool's export, and turn its cells into the design's labels."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from ctr_helpers.data import read_cells
from ctr_helpers.errors import InputError
from ctr_helpers.survey.design import Design
from ctr_helpers.survey.questions import OPT_OUT, Factors, fold

OTHER = "Other"
HEADER_ROWS_TRIED = 20
QUESTIONS_TRIED = 12  # enough to tell a header from a title
_TICKED = {"yes", "y", "1", "true", "checked", "selected"}
_UNTICKED = {"no", "n", "0", "false", "unchecked", "not selected", "n/a", "-99"}
_QUALTRICS_NUMBERS = {"startdate", "enddate", "recordeddate", "progress", "durationinseconds"}


def squeeze(text: str) -> str:
    """Only the letters and digits, so that `Date submitted` and `date_submitted` agree."""
    return re.sub(r"[\W_]", "", fold(text))


class Export:
    """Responses whose columns, which are numbered, can be looked up by question name or by question text."""

    def __init__(self, header: pd.DataFrame, rows: pd.DataFrame) -> None:
        self.headers = {column: header[column].dropna().tolist() for column in header}
        if len(header) > 1:  # SurveyMonkey writes a grid's question once, above the first of its rows
            for column, text in (header.iloc[0].ffill() + " - " + header.iloc[1]).dropna().items():
                self.headers[column].append(text)
        self.headings = {column: list(map(fold, texts)) for column, texts in self.headers.items()}
        self.table = rows.reset_index(drop=True)
        self.claimed: set[int] = set()  # the columns that hold answers

    def title(self, column: int) -> str:
        return " / ".join(self.headers[column][:2])

    def cells(self, column: int) -> pd.Series:
        cells = self.table[column]
        # A spreadsheet can rewrite the code 3 as 3.00E+00.
        numbers = [text for text in cells.dropna().unique() if re.fullmatch(r"-?\d(\.\d+)?[eE]\+?0*\d", text)]
        return cells.replace({text: f"{float(text):g}" for text in numbers}) if numbers else cells

    def named(self, names: Iterable[str]) -> list[int]:
        """The columns with one of these headers, but not those that hold answers to a question so named."""
        wanted = set(map(squeeze, names))
        return [
            column
            for column, headings in self.headings.items()
            if column not in self.claimed
            # LimeSurvey can write "code. text".
            and any(squeeze(part) in wanted for text in headings[:2] for part in [text, text.split(". ")[0]])
        ]

    def find(self, name: str, text: str = "", column: str = "") -> list[int]:
        """The columns that hold a question: by the design's `column`, else its name, else its text."""
        if exact := [number for number, texts in self.headers.items() if column in texts]:
            return exact
        for wanted in filter(None, map(fold, [column] if column else [name, text])):
            # Grids are headed "question [row]" or "question - row".
            it = re.escape(wanted).replace("_", "[_ ]")
            for form in rf"(\S+\. )?{it}", rf".*\[{it}\]|.* - {it}|{it}\. .*":
                if found := self.matching(rf"({form})( \(\d+\))?"):  # the reader numbers repeated headers
                    return found
        return []

    def matching(self, pattern: str) -> list[int]:
        fits = re.compile(pattern).fullmatch
        return [column for column, headings in self.headings.items() if any(map(fits, headings))]

    def answers(self, name: str, columns: list[int]) -> pd.Series:
        """One question's cells. A form with a branch for each group spreads them over several columns."""
        self.claimed.update(columns)
        cells = [self.cells(column) for column in dict.fromkeys(columns)]
        if np.any(sum(part.notna() for part in cells) > 1):
            raise InputError(
                f"Several columns could hold {name}: {[self.title(column)[-80:] for column in columns]}. "
                "Give the right header as its `column` in the design."
            )
        return reduce(pd.Series.fillna, cells)


def _questions_in(header: pd.DataFrame, design: Design) -> set[str]:
    """Which of the design's first questions these rows name."""
    export = Export(header, header.iloc[:0])
    items = list(design.items.items())[:QUESTIONS_TRIED]
    found = {name for name, item in items if export.find(name, item.text, item.column)}
    return found | {"group"} if design.groups and export.find(design.group_column) else found


def _continues_header(header: pd.Series, row: pd.Series) -> bool:
    """Whether a row is one that Qualtrics or SurveyMonkey puts under its header."""
    above, below = (line.fillna("").map(squeeze) for line in (header, row))
    if {"responseid", "startdate"} <= set(below):  # older Qualtrics, whose first row is V1, V2...
        return True
    if (below[above == "respondentid"] == "").any() and below.isin(["response", "openendedresponse"]).any():
        return True
    # Under Qualtrics' own dates and numbers stand their names again, or a translation of each.
    own = above.isin(_QUALTRICS_NUMBERS) & (below != "")
    if below[own].str.contains(r"\d").any():
        return False
    return bool((above[own] == below[own]).any()) or below[own].nunique() >= 3


def _split_sheet(cells: pd.DataFrame, design: Design) -> tuple[int, Export]:
    """How many questions a sheet names, and its responses. The header is the row that names the most."""
    cells = cells.dropna(how="all")
    named = [_questions_in(cells.iloc[[at]], design) for at in range(min(len(cells), HEADER_ROWS_TRIED))]
    first = last = named.index(max(named, key=len))
    if first and cells.iloc[first - 1].count() > 1:
        first -= 1
    elif last + 1 < len(named) and named[last + 1] - named[last]:
        last += 1
    for at in range(last + 1, min(last + 3, len(named))):
        row = cells.iloc[at]
        follows = at == last + 1 and any(_continues_header(cells.iloc[up], row) for up in range(first, at))
        if follows or row.str.startswith('{"ImportId"').any():  # the last of Qualtrics' three rows
            last = at
    header, rows = cells.iloc[first : last + 1], cells.iloc[last + 1 :]
    # Exports that were pasted together repeat their header.
    for _, line in header.iterrows():
        rows = rows[(rows.fillna("") != line.fillna("")).any(axis=1)]
    return len(_questions_in(header, design)), Export(header, rows)


def open_export(source: str | Path | pd.DataFrame, design: Design) -> Export:
    """Of a workbook, the sheet that the design names, or else the one that holds its questions."""
    sheets = read_cells(source)
    if design.sheet and len(sheets) > 1:
        if design.sheet not in sheets:
            raise InputError(f"{source} has no sheet {design.sheet!r}. Its sheets are {list(sheets)}.")
        sheets = {design.sheet: sheets[design.sheet]}
    found = {name: _split_sheet(cells, design) for name, cells in sheets.items()}
    most = max(count for count, _ in found.values())
    best = [name for name, (count, _) in found.items() if count == most]
    if len(best) > 1:
        holds = f"Each of the sheets {best} holds" if most else f"None of the sheets {best} holds"
        raise InputError(f"{holds} the design's questions. Name the one to read as `sheet` in the design.")
    return found[best[0]][1]


def decode(cells: pd.Series, spellings: Mapping[str, str], name: str) -> pd.Series:
    """Cells as labels. An answer that the design does not list is an error, never a missing value."""
    counts = cells.value_counts()
    unknown = counts[[fold(value) not in spellings for value in counts.index]]
    if len(unknown):
        found = ", ".join(f"{str(value)[:60]!r} ({count} times)" for value, count in unknown.head(5).items())
        labels = [label for label in dict.fromkeys(spellings.values()) if label != OPT_OUT]
        if name == "group":
            fix = "list it under that group's `aliases`, or under the scale's `missing` for no group"
        elif unknown.index.str.fullmatch(r"[A-Za-z]{0,2}-?[\d.]+").all():
            fix = "give the file's code for every label, in order, under `codes`, or list it under `missing`"
        else:
            fix = "map it to a label under `aliases`, or list it under `missing`"
        raise InputError(f"{name} has the answer {found}, which is none of {labels}. In the design, {fix}.")
    return cells.map({value: spellings[fold(value)] for value in counts.index}).astype("str")


def read_factors(export: Export, factors: Factors) -> pd.Series | None:
    """Each tick, under its response's row number."""
    stems = "|".join(re.escape(fold(stem)) for stem in (factors.column, factors.text, "factors") if stem)
    spellings, columns = factors.spellings(), {}
    # LimeSurvey and SurveyMonkey, and Qualtrics on request, give each option its own column.
    for label in dict.fromkeys(spellings.values()):
        option = "|".join(re.escape(text) for text, meaning in spellings.items() if meaning == label)
        form = rf"(\S+\. )?({stems})( ?\[(sq0*)?({option})\]|( - selected choice)? - ({option})|_({option}))"
        # The option's own text is surer than a code in the header.
        by_text = export.matching(rf"(\S+\. )?({stems}).*(\[|- ){re.escape(fold(label))}\]?")
        columns[label] = by_text or export.matching(form)
    unclear = [label for label in factors.labels if len(columns.get(label, [])) != 1]
    if not unclear:
        cells = {label: export.answers(label, found) for label, found in columns.items() if found}
        return _from_columns(pd.DataFrame(cells), factors)
    # SurveyMonkey writes the question above its first option, whose column holds no other answers.
    of_an_option = {column for found in columns.values() for column in found}
    joined = export.find("factors", factors.text, factors.column)
    if joined and of_an_option.isdisjoint(joined):
        return _from_joined(export.answers("factors", joined), factors)
    if any(columns.values()):
        raise InputError(f"The factors {unclear} do not have exactly one column each, as the others do.")
    return None


def _from_columns(cells: pd.DataFrame, factors: Factors) -> pd.Series:
    spellings, ticks = factors.spellings(), []
    for label in cells:
        own = [text for text, meaning in spellings.items() if meaning == label]
        states = dict.fromkeys([*_UNTICKED, *map(fold, factors.missing)], "No")
        states |= dict.fromkeys([*_TICKED, *own], "Yes")
        ticked = decode(cells[label], states, f"factors [{label}]") == "Yes"
        ticks.append(pd.Series(label, cells.index[ticked], dtype="str"))
    # N/A is LimeSurvey's mark for a question that was not shown.
    unasked = cells.map(fold, na_action="ignore").isin(["n/a", *map(fold, factors.missing)]).all(axis=1)
    return pd.concat([*ticks, pd.Series(OPT_OUT, cells.index[unasked], dtype="str")])


def _from_joined(cells: pd.Series, factors: Factors) -> pd.Series:
    """Match whole options, longest first, because an option may itself hold a comma."""
    spellings = factors.spellings()
    options = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    piece = re.compile(rf"[,;| ]*((?:{options})(?= ?(?:[,;|]|$))|[^,;|]+)")
    pieces = cells.dropna().map(lambda cell: piece.findall(fold(cell))).explode().dropna().astype("str")
    pieces = pieces[pieces.str.strip() != ""]
    if factors.other:
        spellings = dict.fromkeys(map(fold, pieces), OTHER) | spellings
    return decode(pieces, spellings, "factors")
