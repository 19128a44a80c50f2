"""Parameters."""

from ctr_helpers.study.params.base import Section


class Stacking(Section):
    pass
