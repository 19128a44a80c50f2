"""The steps of notebook 07."""

from ctr_helpers.study.user_study.claims import PublishedStudy
from ctr_helpers.study.user_study.responses import analyse
