"""Notebook 02: the sizes of the baselines."""

import pandas as pd

from ctr_helpers.ensemble import model_title
from ctr_helpers.models import MODELS
from ctr_helpers.study.paper_a.fits import by_log
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import model_settings, search_trials
from ctr_helpers.study.splitting import search_rows


def trials(study: Study) -> pd.DataFrame:
    """Every trial of the search, if `search` is on."""
    tables = {}
    for name, log in study.logs.items():
        if searched := search_rows(study, log):
            tables[name] = search_trials(study, name, study.params.models, searched)
    return by_log(tables)


def sizes(study: Study) -> pd.DataFrame:
    rows = []
    for name, log in study.logs.items():
        for model in study.params.models:
            settings = model_settings(study, name, model, search_rows(study, log))
            hidden = " × ".join(map(str, settings.get("hidden") or MODELS[model].hidden))
            dropout = str(settings.get("dropout", "default"))
            rows.append(
                {"log": name, "model": model_title(model), "hidden layers": hidden, "dropout": dropout}
            )
    return pd.DataFrame(rows)
