"""What an export's own columns say of each response: whether it was finished, and whether it is a repeat."""

import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.survey.design import Completion, Design
from ctr_helpers.survey.export import Export, squeeze

# From the worst to the best: where two columns disagree, the earlier state stands.
_WORDS = {
    "not a person": "survey preview, survey test, spam, preview spam, imported spam, offline preview, "
    "preview, test",
    "withdrawn": "withdrawn, withdrew, withdraw, withdrawal, consent withdrawn, consent revoked, opted out, "
    "declined, no consent",
    "ineligible": "ineligible, not eligible, screened out, screen out, disqualified, over quota, quota full",
    "unfinished": "unfinished, incomplete, not finished, not complete, not completed, did not finish, "
    "partial, partially completed, in progress, started, not started, abandoned, dropped out, dropout, "
    "returned, timed out",
    "done": "done, finished, complete, completed, submitted, approved, awaiting review",
}
STATES = list(_WORDS)
_MEANINGS = {squeeze(word): state for state, words in _WORDS.items() for word in words.split(",")}
# As spreadsheets in several languages save a truth value.
_TRUE = ["true", "1", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "vero", "verdadeiro", "waar"]
_FALSE = ["false", "0", "no", "n", "falsch", "nein", "faux", "non", "falso", "onwaar"]
_QUALTRICS_PEOPLE = ["ipaddress", "imported", "offline", "normal", "0", "4", "16", "32"]
_QUALTRICS_NOT_PEOPLE = ["1", "2", "8", "9", "12", "17"]

_FINISHED_HEADERS = ["finished", "complete", "completed", "is complete", "abgeschlossen", "beendet"]
_STATUS_HEADERS = ["status", "response type", "response status", "completion status", "survey status"]
_WITHDRAWN_HEADERS = ["withdrawn", "withdrew", "withdrawal", "consent withdrawn"]
_DATE_HEADERS = [  # LimeSurvey leaves this date empty until the last page is sent
    *("submitdate", "date submitted", "submitted at", "completed at", "datum abgeschickt"),
    *("date de soumission", "fecha de envío", "data invio", "data de submissão", "datum verzonden"),
]
_ID_HEADERS = ["response id", "respondent id", "antwort id", "id de la réponse", "id de respuesta"]
_LOOSE_ID_HEADERS = ["id", "participant", "participant id", "record id"]


def _words(export: Export, column: int) -> pd.Series:
    cells = export.cells(column)
    return cells.map({text: squeeze(text) for text in cells.dropna().unique()}).astype("str")


def _states(export: Export, column: int, meanings: dict[str, str | None]) -> pd.Series:
    words = _words(export, column)
    unknown = export.cells(column)[words.notna() & ~words.isin(list(meanings))]
    if len(unknown):
        raise InputError(
            f"The column {export.title(column)!r} has {unknown.unique()[:5].tolist()}, and it is not clear "
            "whether those people finished. Say so in the design, as "
            f"`completion: {{column: {export.headers[column][0]}, finished: [each value that means it]}}`."
        )
    states = words.map(meanings)
    return states.mask(words.isna(), "unfinished") if (states == "done").any() else states


def _completion(export: Export, column: int, finished: list[str]) -> pd.Series:
    cells, words = export.cells(column), _words(export, column)
    if finished:
        others = words.map(_MEANINGS).replace("done", "unfinished").fillna("unfinished")
        return others.mask(words.isin([squeeze(value) for value in finished]), "done")
    dated = cells.str.contains(r"\d{4}|\d[-/. ]\w+[-/. ]\d") & ~cells.str.startswith("0000")
    if dated.any() or cells.isna().all():  # R and SQL write NA or NULL where there is no date
        return dated.map({True: "done", False: "unfinished"})
    truths = dict.fromkeys(_TRUE, "done") | dict.fromkeys(_FALSE, "unfinished")
    return _states(export, column, {**_MEANINGS, **truths})


def _status(export: Export, column: int) -> pd.Series | None:
    """None for a column that is about something else, such as a job or a marriage."""
    meanings: dict[str, str | None] = dict(_MEANINGS)
    words = _words(export, column)
    if export.named(["responseid", "startdate"]) or (words == "ipaddress").any():
        meanings |= dict.fromkeys(_QUALTRICS_PEOPLE) | dict.fromkeys(_QUALTRICS_NOT_PEOPLE, "not a person")
    return _states(export, column, meanings) if words.isin(list(meanings)).any() else None


def read_states(export: Export, completion: Completion | None) -> tuple[pd.Series, list[str]]:
    """One of STATES for each response, and notes."""
    if completion:
        columns = export.find("", column=completion.column)
        if len(columns) != 1:
            raise InputError(f"`completion.column` is {completion.column!r}: {len(columns)} columns have it.")
        export.claimed.update(columns)
        found = [_completion(export, columns[0], completion.finished)]
    else:
        found = [_completion(export, c, []) for c in export.named(_FINISHED_HEADERS + _DATE_HEADERS)]
    statuses = [_status(export, column) for column in export.named(_STATUS_HEADERS)]
    found += [states for states in statuses if states is not None]
    if not any(states.isin(["done", "unfinished"]).any() for states in found):
        for column in export.named(["progress"]):
            percent = pd.to_numeric(export.cells(column).str.rstrip("% "), errors="coerce")
            if percent.max() == 100:
                found.append((percent == 100).map({True: "done", False: "unfinished"}))
    notes = []
    if not any(states.isin(["done", "unfinished"]).any() for states in found):
        notes.append(
            "No column says who finished, so everyone counts. The design's `completion` can name one."
        )
    for column in export.named(_WITHDRAWN_HEADERS):
        words = _words(export, column)
        found.append(pd.Series("withdrawn", words.index).where(words.notna() & ~words.isin([*_FALSE, "na"])))
    worst = pd.Series("done", export.table.index)
    for state in reversed(STATES):
        for states in found:
            worst[states == state] = state
    return worst, notes


def read_ids(export: Export, design: Design, groups: pd.Series) -> tuple[pd.Series | None, list[str]]:
    """What is equal for two rows of one response, and notes."""
    if design.id_column:
        columns = export.find("", column=design.id_column)
        if len(columns) != 1:
            raise InputError(f"`id_column` is {design.id_column!r}: {len(columns)} columns have it.")
        return export.table[columns[0]], []
    if columns := export.named(_ID_HEADERS) or (export.named(_DATE_HEADERS) and export.named(["id"])):
        ids = export.table[columns[0]]
        # Each of LimeSurvey's surveys counts from 1, and each group may have had its own.
        return (ids + " " + groups.fillna("") if ids.str.fullmatch(r"\d{1,6}").any() else ids), []
    rows, notes = export.table, []
    loose = export.named(_LOOSE_ID_HEADERS)
    timed = [
        column for column in export.named(["timestamp"]) if rows[column].str.contains(r":\d\d:\d\d").any()
    ]
    # These could recur by chance or by design, so only a copy of the whole row is a repeat.
    if loose and (shared := rows.drop_duplicates()[loose[0]].dropna().duplicated().sum()):
        notes.append(
            f"{shared} different responses repeat an earlier {export.title(loose[0])!r}, and all are kept. "
            "To keep one of each, name that column as the design's `id_column`."
        )
    if loose or timed:
        copies = rows.groupby(list(rows), dropna=False, sort=False).ngroup()
        return copies.where(rows[(loose or timed)[0]].notna()), notes
    if len(design.items) >= 10 and (repeats := rows.duplicated().sum()):
        notes.append(
            f"{repeats} rows equal an earlier row. No column identifies a response, so all are kept."
        )
    return None, notes
