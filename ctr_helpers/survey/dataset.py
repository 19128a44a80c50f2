"""Each analysed person's answers, as a file that R, SPSS and Stata open, and its codebook."""

import re
import unicodedata

import pandas as pd

from ctr_helpers.survey.design import Design

LONGEST_NAME = 28  # Stata allows 32, and a repeated name gains a number
_KEYWORDS = re.compile("all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|if|else|for|in|na|null|true|false", re.I)


def _variable(name: str, taken: set[str]) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", plain))[:LONGEST_NAME].rstrip("_")
    if not stem[:1].isalpha() or _KEYWORDS.fullmatch(stem):
        stem = f"q_{stem}".rstrip("_")
    variable, uses = stem, 1
    while variable.lower() in taken:
        uses += 1
        variable = f"{stem}_{uses}"
    taken.add(variable.lower())
    return variable


def dataset(
    people: pd.DataFrame, factors: pd.DataFrame | None, scores: pd.DataFrame, design: Design
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each person and a column for each variable; and a row that explains each variable."""
    numbers = people.get("participant", people.index.to_series() + 1)
    entries = [
        ("participant", numbers, "Place among the responses read", ""),
        ("group", people["group"], "Group", "; ".join(design.groups)),
    ]
    for name, question in [*design.profile.items(), *design.checks.items()]:
        entries.append((name, people[name], question.text or name, "; ".join(question.labels)))
    for key, construct in design.constructs.items():
        coding = "; ".join(f"{point:g} = {label}" for label, point in design.scale_of(key).points().items())
        for name, item in construct.items.items():
            text = item.text or name
            if item.hypothetical:
                text += f" (Without an explanation: {item.hypothetical})"
            if name in construct.reversed:
                text += " (As answered; the score reverses it.)"
            entries.append((name, people[name].convert_dtypes(), text, coding))
    if factors is not None and design.factors:
        for option in factors:
            text = f"{design.factors.text} [{option}]".strip()
            entries.append((f"factor {option}", factors[option].astype("Int64"), text, "1 = ticked; 0 = not"))
    for key, title in design.titles.items():
        entries.append((f"score {key}", scores[title], f"{title}: the mean of its answered items", ""))

    taken = {"source"}  # which marks a pilot's or a simulation's tables
    answers, codebook = {}, []
    for name, values, meaning, coding in entries:
        variable = _variable(name, taken)
        answers[variable] = values
        codebook.append({"variable": variable, "meaning": meaning, "values": coding})
    return pd.DataFrame(answers), pd.DataFrame(codebook)
