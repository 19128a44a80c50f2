"""The tables of an analysis. `people` holds the analysed participants, with `group` as a category."""

import numpy as np
import pandas as pd

from ctr_helpers.evaluation import mean_interval, proportion
from ctr_helpers.survey import stats
from ctr_helpers.survey.design import Design
from ctr_helpers.survey.responses import REASONS

NO_ANSWER = "(no answer)"


def keyed_items(people: pd.DataFrame, design: Design, name: str) -> pd.DataFrame:
    """A construct's items, turned so that a high number always means more of it."""
    construct, points = design.constructs[name], design.scale_of(name).points().values()
    items = people[list(construct.items)].copy()
    items[construct.reversed] = min(points) + max(points) - items[construct.reversed]
    return items


def composite_scores(people: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The mean of each person's answers to a construct, if they answered enough of its items."""
    scores = {}
    for name, title in design.titles.items():
        items = keyed_items(people, design, name)
        scores[title] = items.mean(axis=1).where(items.notna().mean(axis=1) >= design.min_answered)
    return pd.DataFrame(scores)


def exclusions(everyone: pd.DataFrame, design: Design) -> pd.DataFrame:
    """By group too, because unequal dropout undoes randomisation."""
    rows = []
    for status in ["read", *REASONS, "analysed"]:
        groups = everyone["group"] if status == "read" else everyone["group"][everyone["status"] == status]
        by_group = {f"in {group}": int((groups == group).sum()) for group in design.groups}
        if len(groups):
            rows.append({"responses": status, "total": len(groups), **by_group})
    return pd.DataFrame(rows)


def demographics(people: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Everyone stands under each question once, so those who gave no answer have rows too."""
    rows = []
    for name, question in design.profile.items():
        if people[name].isna().all():
            continue
        counts = people.groupby([people[name].fillna(NO_ANSWER), "group"], observed=False).size().unstack()
        in_order = [*question.labels, *counts.index.drop(NO_ANSWER, errors="ignore"), NO_ANSWER]
        for answer in dict.fromkeys(in_order):
            if answer in counts.index:
                rows.append({"question": name, "answer": answer, **counts.loc[answer].add_prefix("in ")})
    return pd.DataFrame(rows)


def balance(counts: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Among those who answered."""
    if counts.shape[1] < 4:  # no profile, or one group
        return pd.DataFrame()
    rows = []
    for name, table in counts.groupby("question", sort=False):
        question = design.profile[name]
        answered = table[~table["answer"].isin([NO_ANSWER, *question.missing, *question.ways_out()])]
        if len(answered):
            rows.append({"question": name, **stats.association(answered.iloc[:, 2:])._asdict()})
    return pd.DataFrame(rows).rename(columns={"chi_square": "chi-square"})


def items(people: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each item's wording, and each group's mean answer as it was given."""
    rows = []
    for key, construct in design.constructs.items():
        (lowest, low), *_, (highest, high) = design.scale_of(key).points().items()
        for name, item in construct.items.items():
            wording = item.text
            if item.hypothetical:
                wording += f" Without an explanation: {item.hypothetical}"
            means = people[name].groupby(people["group"], observed=False).mean().add_prefix("mean in ")
            rows.append(
                {"construct": design.titles[key], "item": name, "wording": wording}
                | {
                    "scale": f"{low:g} ({lowest}) to {high:g} ({highest})",
                    "reversed": name in construct.reversed,
                }
                | means.to_dict()
            )
    return pd.DataFrame(rows)


def reliability(people: pd.DataFrame, design: Design) -> pd.DataFrame:
    rows = []
    for name, title in design.titles.items():
        items = keyed_items(people, design, name).dropna(how="all")
        alpha = stats.cronbach_alpha(items).columns("alpha")
        rows.append({"construct": title, "items": items.shape[1], "n": len(items), **alpha})
    return pd.DataFrame(rows)


def composites(scores: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {"construct": title, "group": group, "n": values.count(), **mean_interval(values).columns("mean")}
        | {"mean sd": values.std(), "median": values.dropna().median()}
        for title in scores
        for group, values in scores[title].groupby(groups, observed=False)
    )


def comparisons(scores: pd.DataFrame, groups: pd.Series, design: Design) -> pd.DataFrame:
    """Each construct between each pair of groups. All the tests form one family."""
    rows = []
    for name, title in design.titles.items():
        descriptive = design.constructs[name].descriptive
        for pair in design.pairs:
            first, second = (scores[title][groups == group].dropna().to_numpy() for group in pair)
            u, p, effect, difference = np.nan, np.nan, stats.UNDEFINED, stats.UNDEFINED
            if len(first) and len(second):
                u, p = stats.mann_whitney(first, second)
                effect = stats.rank_biserial(u, len(first), len(second))
                difference = stats.mean_difference(first, second)
            rows.append(
                {"construct": title, "first": pair[0], "second": pair[1], "descriptive": descriptive}
                | {"n first": len(first), "n second": len(second), "U": u, "p": np.nan if descriptive else p}
                | effect.columns("effect")
                | difference.columns("difference")
            )
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    table.insert(8, "Holm p", stats.holm_where_tested(table["p"]))
    significant = table["Holm p"] < stats.LEVEL
    table["verdict"] = np.select(
        [table.pop("descriptive"), table["p"].isna(), significant & (table["effect"] > 0), significant],
        ["descriptive", "too few answers", table["first"] + " higher", table["second"] + " higher"],
        "inconclusive",
    )
    return table


def likert(people: pd.DataFrame, design: Design) -> pd.DataFrame:
    """How many gave each answer to each item, as asked: reversed items are not turned."""
    rows = []
    for name, construct in design.constructs.items():
        for item in construct.items:
            for group, points in people[item].groupby(people["group"], observed=False):
                counts = points.value_counts()
                rows += [
                    (design.titles[name], item, item in construct.reversed, group, n, label, counts.get(n, 0))
                    for label, n in design.scale_of(name).points().items()
                ]
    return pd.DataFrame(rows, columns=["construct", "item", "reversed", "group", "point", "answer", "count"])


def factors(ticks: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """The share of each group that ticked each option, counting those who finished and ticked none."""
    tables, p = [], {}
    for option in ticks:
        counts = ticks[option].groupby(groups, observed=False).agg(["sum", "count"]).astype(int)
        test = stats.association([counts["sum"], counts["count"] - counts["sum"]])
        p[option] = test.p
        tables += [
            {"factor": option, "group": group, "count": count, "n": n}
            | proportion(count, n).columns("share")
            | {"test": test.test, "p": test.p}
            for group, count, n in counts.itertuples()
        ]
    table = pd.DataFrame(tables)
    table["Holm p"] = table["factor"].map(stats.holm_where_tested(pd.Series(p)))
    return table if len(groups.cat.categories) > 1 else table.drop(columns=["test", "p", "Holm p"])


def readability(people: pd.DataFrame, impressions: pd.DataFrame | None) -> pd.DataFrame:
    texts = {"why the ad was recommended": people["explanation"].dropna()}
    if impressions is not None:
        texts["why an ad was left out"] = impressions["reason"][impressions["rank"] > 1].dropna()
    rows = []
    for kind, shown in texts.items():
        if len(shown):
            from ctr_helpers.rerank.readability import readability as flesch

            scores = flesch(list(shown))
            ease, grade = (mean_interval(scores[name]).columns(name) for name in ("ease", "grade"))
            rows.append({"explanation": kind, "n": len(shown), **ease, **grade})
    return pd.DataFrame(rows)


def behaviour(impressions: pd.DataFrame) -> pd.DataFrame:
    """What each group did on the mock site, and how many of them got stand-in text."""
    rows = []
    for group, shown in impressions.groupby("group"):
        top = shown[shown["rank"] == 1]
        rows.append(
            {"group": group, "n": len(top)}
            | proportion(int(top["clicked"].sum()), len(top)).columns("clicked the top ad")
            | {"clicks each": shown["clicked"].sum() / len(top)}
            | {"seconds on the top ad": top["dwell_seconds"].dropna().median()}
            | {"seconds on the page": top["page_seconds"].dropna().median()}
            | {"saw stand-in text": shown["participant"][shown["fallback"] == 1].nunique()}
        )
    return pd.DataFrame(rows)
