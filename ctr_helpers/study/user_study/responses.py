"""The responses that notebook 07 analyses."""

import pandas as pd

from ctr_helpers.data import demo_ads, demo_users
from ctr_helpers.study.quoted import published
from ctr_helpers.study.run import Study
from ctr_helpers.survey import Analysis, Design, analyse_survey, load_design, simulate_responses
from ctr_helpers.survey.power import power_curve, sample_sizes
from ctr_helpers.survey.simulate import planted_effects

# In standard deviations, for the design's first constructs. One is zero, so that a null shows too.
PLANTED = (1.0, 0.7, 0.5, 0.3, 0.0)


def analyse(study: Study) -> Analysis:
    """The given responses; else simulated ones, in the demo; else only power, at paper A's group size."""
    params = study.params
    design_file = study.root / params.design if params.design else None
    if params.responses:
        return analyse_survey(study.root / params.responses, design_file)
    design = load_design(design_file)
    if params.profile == "demo":
        return _simulated(study, design)
    sizes = sample_sizes(design, min(published()["paper_a"]["survey"]["group_sizes"]))
    note = "No responses were given, and paper A's are not public. Set `responses` to analyse your own."
    return Analysis(design, "paper A", [note], {"sample_size": sizes, "power": power_curve(design)})


def _simulated(study: Study, design: Design) -> Analysis:
    effects = dict(zip(design.constructs, PLANTED, strict=False))
    seed = study.params.seed
    export = simulate_responses(study.params.simulated_per_group, effects, design, dropout=0.08, seed=seed)
    explained = export[design.group_column].isin([n for n, g in design.groups.items() if g.ads == "pipeline"])
    export[design.explanation_column] = pd.Series(
        _explanations(explained.sum(), seed), export.index[explained]
    )
    analysis = analyse_survey(export, design)
    analysis.notes.append("These responses are simulated, with known effects. They say nothing about people.")
    if "comparisons" in analysis.tables:
        table, truth = analysis["comparisons"], planted_effects(effects, design)
        planted = table["construct"].map(truth).where(table["first"] == next(iter(design.groups)), 0.0)
        table.insert(list(table).index("effect"), "planted", planted)
    return analysis


def _explanations(people: int, seed: int) -> list[str | None]:
    """What the template writer really tells simulated users, ranking from text alone."""
    from ctr_helpers.rerank import Recommender

    recommender = Recommender(None, demo_ads(), embedder="tfidf")
    users = demo_users(people, seed).to_dict("records") if people else []
    return [recommender.recommend(user).ads[0].reason for user in users]
