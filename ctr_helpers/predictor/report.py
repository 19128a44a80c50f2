"""How a model did on labelled rows, as tables and as text."""

from dataclasses import dataclass, field

import pandas as pd

TERMS = """\
Terms
  [low, high]        a 95% interval, from resampling whole users or groups; it needs 10 of them
  AUC                the chance that a click is scored above a non-click: 0.5 is luck; it needs 10 of each
  within             that chance among one {unit}'s own rows, which is what choosing an ad depends on
  gain               AUC, less that of {rival}
  relative log loss  the error of the probabilities, over that of a constant: below 1 is better
  Per-ad mean        each ad's click rate in training, shrunk to the log's by one click's worth of rows
  new                in no training row
  ratio              predicted over observed clicks: ideally 1
  effect             how far a column moves the log-odds, on average (mean absolute SHAP value)"""


@dataclass(frozen=True, repr=False)
class Report:
    """`print` it, or use its tables. `X low` and `X high` are X's 95% interval."""

    held_out: str
    leaderboard: pd.DataFrame
    groups: pd.DataFrame
    calibration: pd.DataFrame
    importance: pd.DataFrame
    terms: str = ""
    warnings: list[str] = field(default_factory=list)  # why the model should not be trusted

    def __repr__(self) -> str:
        tables = {
            "Leaderboard": self.leaderboard,
            "New against known": self.groups,
            "Calibration, by fifths of the predictions": self.calibration,
            "Most important columns": self.importance.head(10),
        }
        top = "\n".join([self.held_out, *(f"Warning: {warning}" for warning in self.warnings)])
        return "\n\n".join(
            [top, *(f"{title}\n{_text(table)}" for title, table in tables.items()), self.terms]
        )


def _text(table: pd.DataFrame) -> str:
    text = table.astype(object).map(_cell)
    for name in [name for name in table if f"{name} low" in table]:
        interval = " [" + text.pop(f"{name} low") + ", " + text.pop(f"{name} high") + "]"
        text[name] += interval.where(table[f"{name} low"].notna(), "")
    return text.to_string(index=False)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "-" if pd.isna(value) else f"{value:.4f}"
