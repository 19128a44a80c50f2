"""Parameters of notebook 07."""

from pydantic import Field

from ctr_helpers.study.params.base import Section


class UserStudy(Section):
    responses: str | None = None
    """The study site's database, or a survey export. Default: none, so `demo` simulates some."""
    design: str | None = None
    """The survey's design file. Default: the database's own, or else paper A's."""
    simulated_per_group: int = Field(60, ge=5, le=10_000)
    """Simulated participants in each group, when `demo` has no `responses`."""
