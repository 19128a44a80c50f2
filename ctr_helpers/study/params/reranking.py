"""Parameters of notebook 06."""

from typing import Literal

from pydantic import Field, PositiveInt

from ctr_helpers.study.params.base import Section


class Reranking(Section):
    embedder: Literal["minilm", "tfidf", "gemini"] = "minilm"
    """What turns text into vectors. `minilm` is a 92 MB download; `gemini` needs a key."""
    writer: Literal["template", "local", "gemini", "openai"] = "template"
    """What writes messages and reasons. `local` is a 4.4 GB download; `gemini` needs a key."""
    writer_model: str | None = None
    """A model in place of the writer's own. `openai` needs one."""
    term_weights: dict[str, float] = {}
    """Changes to the weights of `click`, `relevance`, `sentiment`, `feedback`, `diversity` and `exposure`."""
    example_users: int = Field(10, ge=2)
    """Simulated users for whom the writer writes."""
    example_cards: PositiveInt = 3
    """How many of them are shown as cards."""
    audience_users: int = Field(60, ge=2)
    """Simulated users over whom diversity and exposure are measured."""
    rating_model: str = "ensemble"
    """The click model on ADS-16. Paper A's `ensemble`, or any other that `fit` trains, such as `auto`."""
    rating_folds: int = Field(5, ge=2)
    """Folds of people in the cross-validation on ADS-16."""
    rating_judge: str | None = None
    """The Hugging Face model that chooses among the five on ADS-16."""
    headline_tests: bool = False
    """Whether to score wordings on the Upworthy tests, a 3 MB download."""
    headline_judge: str | None = None
    """The Hugging Face model that picks among Upworthy's headlines."""
    judged_tests: int = Field(100, ge=2)
    """How many of the later tests that model judges."""
