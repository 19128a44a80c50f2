"""Parameters."""

from ctr_helpers.study.params.base import Section


class UserStudy(Section):
    pass
