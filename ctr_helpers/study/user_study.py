"""The steps of notebook 07."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ctr_helpers.data import demo_ads, demo_users
from ctr_helpers.report import published
from ctr_helpers.report.claims import Claim, arithmetic_claim, untestable_claim
from ctr_helpers.study.run import Study
from ctr_helpers.survey import Analysis, Design, analyse_survey, checks, load_design, simulate_responses
from ctr_helpers.survey.power import power_curve, sample_sizes
from ctr_helpers.survey.simulate import planted_effects

# In standard deviations, for the design's first constructs. One is zero, so that a null shows too.
PLANTED = (1.0, 0.7, 0.5, 0.3, 0.0)
GROUPS = ("treatment", "control")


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


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _p(construct: Mapping[str, Any]) -> str:
    return str(construct["p"]) if "p" in construct else f"<{construct['p_below']}"


def paper_checks() -> dict[str, list[checks.Check]]:
    """Paper A's summary put through every check, under the claim that each set of checks tests."""
    paper = published()["paper_a"]["survey"]
    sizes, constructs = paper["group_sizes"], {_title(k): v for k, v in paper["constructs"].items()}
    (n,) = set(sizes)
    means = {
        f"{name}, {group}": f"{mean:.2f}"
        for name, construct in constructs.items()
        for group, mean in zip(GROUPS, construct["means"], strict=True)
    }
    genders = {
        f"{_title(gender)}, {group}": share
        for gender, shares in paper["gender"]["percent"].items()
        for group, share in zip(GROUPS, shares, strict=True)
    }
    factors = {f"Factor: {name}": share for name, share in paper["factor_percent"].items()}
    balance = {
        f"The chi-square test of {name} follows from its counts": checks.check_chi_square(
            _title(name), list(paper[name]["counts"].values()), paper[name]["chi2"], paper[name]["p"]
        )
        for name in ("gender", "age")
    }
    return balance | {
        "The gender percentages are counts out of a group": checks.check_percentages(genders, n),
        "Each U is possible for the group sizes": [
            checks.check_u(name, construct["U"], *sizes) for name, construct in constructs.items()
        ],
        "Each p follows from its U": [
            checks.check_p(name, construct["U"], _p(construct), *sizes)
            for name, construct in constructs.items()
        ],
        "One rounding rule gives all the means": checks.check_means(means, n, paper["items_per_construct"]),
        "The factor percentages are counts of all participants": checks.check_percentages(
            factors, sum(sizes)
        ),
    }


def checks_table() -> pd.DataFrame:
    table = pd.DataFrame([check for found in paper_checks().values() for check in found])
    table["consistent"] = table["consistent"].map({True: "yes", False: "no", None: "cannot tell"})
    return table


def sizes_that_fit_the_factors() -> list[int]:
    """The numbers of people, up to the study's size, of whom every factor percentage could be a count."""
    paper = published()["paper_a"]["survey"]
    return checks.sizes_that_fit(paper["factor_percent"], sum(paper["group_sizes"]))


def claims() -> list[Claim]:
    """Nothing here rests on responses: a new trial, with other ads and people, is a result of its own."""
    paper = published()["paper_a"]["survey"]
    constructs = paper["constructs"]
    rows = [
        untestable_claim(
            "A",
            f"People rate the framework above random ads: {_title(name).lower()}",
            " against ".join(f"{mean:.2f}" for mean in construct["means"]) + f", p {_p(construct)}",
        )
        for name, construct in constructs.items()
    ]
    alphas = [construct["alpha"] for construct in constructs.values()]
    rows.append(
        untestable_claim("A", "The five scales are reliable", f"alpha {min(alphas)} to {max(alphas)}")
    )
    rows.append(untestable_claim("A", "Both groups name the same click factors", "no significant difference"))
    for claim, found in paper_checks().items():
        failed = [check for check in found if check.consistent is False]
        example = (failed or found)[0]
        unsure = sum(check.consistent is None for check in found)
        tally = f"{len(failed)} of {len(found)} checks fail" + f"; {unsure} cannot tell" * bool(unsure)
        ours = f"{tally}. {example.subject}: {example.recomputed}"
        stated = f"{example.subject}: {example.published}"
        rows.append(
            arithmetic_claim("A", f"User study: {claim[0].lower()}{claim[1:]}", stated, ours, not failed)
        )
    return rows
