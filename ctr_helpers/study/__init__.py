"""Typed parameters, the steps that notebooks call, and running notebooks."""

from ctr_helpers.study.run import Study, start

__all__ = ["Study", "start"]
