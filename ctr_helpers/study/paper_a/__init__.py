"""Paper A's stages 1 and 2: the experiments, figures and claims of notebooks 02 to 04."""

from ctr_helpers.study.paper_a.fits import ByLog, Fits, fit_models
