"""From a user study's responses to its statistics."""

from ctr_helpers.survey.analysis import Analysis, analyse_survey
from ctr_helpers.survey.database import read_trial
from ctr_helpers.survey.design import DEFAULT_DESIGN, Design, load_design
from ctr_helpers.survey.simulate import simulate_responses
from ctr_helpers.survey.status import erase_ids, trial_status
