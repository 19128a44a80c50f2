"""Parameters."""

from ctr_helpers.study.params.base import Section


class Reranking(Section):
    pass
