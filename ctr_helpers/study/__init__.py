"""Typed parameters, the steps that notebooks call, and running notebooks."""

from ctr_helpers.study.run import Study
from ctr_helpers.study.starting import start
