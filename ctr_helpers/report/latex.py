"""A table of text as LaTeX that needs no package, at a readable size."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

NEEDS_A_PACKAGE = re.compile("[^ -~¡-ª¬-º¼-žα-ω–—‘’“”•…€™−≤≥≈]|[ÐðÞþĄąĘęĮįŲųĐđĦħĸĿŀŉŊŋŦŧ]")
UNBROKEN = re.compile(r"\[[-+\d.,e ]+\]|\S+ ± \S+|\S+")  # a line may break only between these
NUMBER = re.compile(r"\[?[-+<]?\d[-+\d.,e ±\]]*")
IN_NUMBERS = str.maketrans({"-": "$-$", "±": r"$\pm$", "<": "$<$"})
PAGE_WIDTH, PAGE_LINES = 78, 48  # digits and lines of \footnotesize on an article's page
GAP, LONGEST_WORD, LABEL_COLUMNS = 1.5, 24, 3


def latex_table(text: pd.DataFrame, title: str) -> str:
    """A table too wide or too long for a page continues in further floats, which repeat its labels."""
    floats: list[str] = []
    for columns in _column_groups(text):
        part = text[columns]
        widths = _widths(part)
        page = np.ceil(part.map(len).to_numpy(float) / widths).max(axis=1).cumsum() // PAGE_LINES
        for number in np.unique([0, *page]):
            caption = f"{title} (continued)" if floats else title
            floats.append(_float(part[page == number], widths, caption))
    return "\n".join(floats)


def _float(text: pd.DataFrame, widths: np.ndarray, caption: str) -> str:
    columns = "".join(rf"p{{{width / PAGE_WIDTH:.3f}\linewidth}}" for width in widths)
    header, *rows = (
        " & ".join(map(_cell, cells)) + r" \tabularnewline" for cells in [text.columns, *text.to_numpy()]
    )
    lines = [r"\begin{table}[htbp]", r"\centering", rf"\caption{{{_tex(caption)}}}"]
    lines += [r"\footnotesize\setlength{\tabcolsep}{3pt}", rf"\begin{{tabular}}{{{columns}}}"]
    lines += [r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def _cell(text: str) -> str:
    words = []
    for word in UNBROKEN.findall(text):
        if NUMBER.fullmatch(word):
            words.append(r"\mbox{" + word.translate(IN_NUMBERS) + "}")
        else:
            pieces = [word[start : start + LONGEST_WORD] for start in range(0, len(word), LONGEST_WORD)]
            words.append(r"\hspace{0pt}".join(map(_tex, pieces)))
    return r"\raggedright\hspace{0pt}" + " ".join(words)


def _least_width(text: pd.DataFrame, name: str) -> float:
    """Letters, and capitals above all, are wider than digits."""
    words = [word for cell in [name, *text[name]] for word in UNBROKEN.findall(cell)]
    widths = [
        len(word)
        if NUMBER.fullmatch(word)
        else min(len(word), LONGEST_WORD) + 0.6 * sum(map(str.isupper, word))
        for word in words
    ]
    return max(widths, default=1) + 0.5


def _column_groups(text: pd.DataFrame) -> list[list[str]]:
    need = {name: _least_width(text, name) + GAP for name in text}
    labels = [text.columns[0]]
    for name in text.columns[1:LABEL_COLUMNS]:
        if (
            not text[labels].duplicated().any()
            or sum(map(need.__getitem__, [*labels, name])) > PAGE_WIDTH / 2
        ):
            break
        labels.append(name)
    groups = [list(labels)]
    for name in text.columns[len(labels) :]:
        if sum(need[column] for column in [*groups[-1], name]) > PAGE_WIDTH and groups[-1] != labels:
            groups.append(list(labels))
        groups[-1].append(name)
    return groups


def _widths(text: pd.DataFrame) -> np.ndarray:
    """Each column's least width, and an even part of what its longest cell needs beyond that."""
    least = np.array([_least_width(text, name) for name in text])
    longest = np.array([1 + max(map(len, text[name]), default=0) for name in text])
    wanted = np.maximum(1.1 * longest - least, 0)
    room = PAGE_WIDTH - GAP * len(least) - least.sum()
    return least + wanted * np.clip(room / max(wanted.sum(), 1), 0, 1)


def _tex(text: Any) -> str:
    plain = NEEDS_A_PACKAGE.sub(lambda found: f"<U+{ord(found[0]):04X}>", " ".join(str(text).split()))
    return unicode_to_latex(plain, unknown_char_warning=False).replace("|", r"{\textbar}")
