"""What recommending returns. `model_dump_json()` gives a line of the command's output."""

from typing import Any

from pydantic import BaseModel


class RankedAd(BaseModel):
    ad_id: str
    rank: int
    p_click: float | None  # None without a model
    score: float  # before diversity and exposure, so it does not depend on other ads' places or other users
    message: str | None = None  # of the first five: the ad's own text, or a rewrite that passed the guard
    personal: str | None = None  # stands beside the message, where the ad clearly fits the person or page
    reason: str | None = None  # absent where nothing true explains the place
    reworded: list[str] = []  # which of "message" and "reason" a language model wrote
    wordings: dict[str, float] = {}  # the chance of a click of each text that the click model chose among
    terms: dict[str, float]  # weighted
    flags: list[str] = []  # why text was replaced by the original ad or a template reason

    def replaced(self) -> dict[str, str]:
        """Which of "message" and "reason" the guard replaced, each with the kind of its first fault."""
        parts = (flag.split(": ") for flag in reversed(self.flags))
        return {part: kind for part, kind, *_ in parts if part != "ad"}


class Recommendation(BaseModel):
    user_id: str | None
    ads: list[RankedAd]  # may be fewer than asked for, or none
    withheld: dict[str, list[str]] = {}  # the ids of the ads that this user may not be shown, by reason
    notes: list[str] = []  # what of the profile was not used
    writer: str | None = None
    writer_model: str | None = None
    embedder: str | None = None
    averaged_over: list[str] = []  # what the model needs and was not given
    simulated: bool = False  # the click model was fitted on simulated people
    retried: int = 0  # messages and reasons that failed the guard at the first attempt

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """What a notebook shows."""
        lines = []
        for ad in self.ads:
            lines.append(f"{ad.rank}. {ad.message or ad.ad_id}")
            lines += [f"   {text}" for text in (ad.personal, ad.reason) if text]
        lines += [f"Withheld, {why}: {len(ads)} ad(s)" for why, ads in self.withheld.items()]
        printer.text("\n".join([*lines, *self.notes]))
