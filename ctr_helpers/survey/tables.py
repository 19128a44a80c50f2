"""The tables of an analysis. `people` holds the analysed participants, with `group` as a category."""

import numpy as np
import pandas as pd

from ctr_helpers.evaluation import mean_interval, proportion
from ctr_helpers.survey import stats
from ctr_helpers.survey.design import Design
from ctr_helpers.survey.responses import REASONS


def keyed_items(people: pd.DataFrame, design: Design, name: str) -> pd.DataFrame:
    """A construct's items, turned so that a high number always means more of it."""
    construct, top = design.constructs[name], len(design.scale_of(name).labels)
    items = people[list(construct.items)].copy()
    items[construct.reversed] = top + 1 - items[construct.reversed]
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
        rows += [{"responses": status, "total": len(groups), **by_group}] * bool(len(groups))
    return pd.DataFrame(rows)


def demographics(people: pd.DataFrame, design: Design) -> pd.DataFrame:
    rows = []
    for name, question in design.profile.items():
        counts = people.groupby([name, "group"], observed=False).size().unstack()
        for answer in question.labels or counts.index:
            if answer in counts.index:
                rows.append({"question": name, "answer": answer, **counts.loc[answer].add_prefix("in ")})
    return pd.DataFrame(rows)


def balance(counts: pd.DataFrame) -> pd.DataFrame:
    if counts.shape[1] < 4:  # no profile, or one group
        return pd.DataFrame()
    return pd.DataFrame(
        {"question": name, **stats.association(table.iloc[:, 2:])._asdict()}
        for name, table in counts.groupby("question", sort=False)
    ).rename(columns={"chi_square": "chi-square"})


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
                    for n, label in enumerate(design.scale_of(name).labels, 1)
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
