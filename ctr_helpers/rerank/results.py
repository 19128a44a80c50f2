"""What recommending returns. `model_dump_json()` gives a line of the command's output."""

from pydantic import BaseModel


class RankedAd(BaseModel):
    ad_id: str
    rank: int
    p_click: float | None  # None without a model
    score: float  # before diversity and exposure, so it does not depend on other ads' places or other users
    message: str | None = None  # the first five ads have text
    reason: str | None = None
    terms: dict[str, float]  # weighted
    flags: list[str] = []  # why text was replaced by the original ad or a template reason

    def replaced(self) -> dict[str, str]:
        """Which of "message" and "reason" the guard replaced, each with the kind of its first fault."""
        parts = (flag.split(": ") for flag in reversed(self.flags))
        return {part: kind for part, kind, *_ in parts if part != "ad"}


class Recommendation(BaseModel):
    user_id: str | None
    ads: list[RankedAd]
    writer: str | None = None
    writer_model: str | None = None
    embedder: str | None = None
    averaged_over: list[str] = []  # what the model needs and was not given
    simulated: bool = False  # the click model was fitted on simulated people
    retried: int = 0  # messages and reasons that failed the guard at the first attempt
