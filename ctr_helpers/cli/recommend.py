"""The command that reranks, rewrites and explains ads."""

import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ctr_helpers.cli.options import pairs
from ctr_helpers.errors import InputError


def recommend(
    users: Annotated[Path, Option(help="Table of users: an id, and whatever is known of them.")],
    ads: Annotated[Path, Option(help="Table of ads: an id and a text, and best a brand and a category.")],
    out: Annotated[Path, Option(help="JSON Lines file to write, one line a user.")],
    model: Annotated[Path | None, Argument(help="Folder from `fit`. Without one, text alone ranks.")] = None,
    text: Annotated[str | None, Option(help="The ads' column of text.")] = None,
    context: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Such as slot=top. The rest is averaged over.")
    ] = None,
    top: Annotated[int, Option(min=1, help="Ads to list. The first five get text.")] = 5,
    shortlist: Annotated[
        int | None, Option(min=1, help="Fill the first five from only this many of the model's best ads.")
    ] = None,
    block: Annotated[
        list[str] | None, Option(metavar="CATEGORY", help="A category or topic to show nobody.")
    ] = None,
    interests: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column of interests whose name does not say so.")
    ] = None,
    feedback: Annotated[Path | None, Option(help="Table of ad_id, clicked and dwell_seconds.")] = None,
    weight: Annotated[list[str] | None, Option(metavar="TERM=NUMBER", help="Such as diversity=2.")] = None,
    embedder: Annotated[str, Option(help="minilm (a 92 MB download), tfidf or gemini.")] = "minilm",
    writer: Annotated[
        str, Option(help="template, local (a 4.4 GB download), gemini or openai.")
    ] = "template",
    writer_model: Annotated[str | None, Option(help="The writer's model. openai needs one.")] = None,
    max_calls: Annotated[int, Option(min=0, help="Most requests that gemini or openai makes.")] = 1000,
    allow_sensitive: Annotated[
        bool, Option("--allow-sensitive", help="Let health, beliefs and other traits raise ads and be cited.")
    ] = False,
    cache: Annotated[Path | None, Option(help="Folder for replies. Default: your user cache.")] = None,
) -> None:
    """Rank ads for users with no history, and write a message and a reason for the top five."""
    from tqdm import tqdm

    from ctr_helpers.files import check_output, format_of, is_stream, text_writer
    from ctr_helpers.predictor import model_files
    from ctr_helpers.rerank import Recommender, Weights, make_writer

    check_output(out, [users, ads, feedback, *(model_files(model) if model else [])])
    if format_of(out, default="jsonl") != "jsonl":
        raise InputError(
            f"{out} names a table, but recommend writes JSON Lines. Name it .jsonl or .jsonl.gz."
        )
    given, weights = pairs("--context", context), Weights.parse(pairs("--weight", weight))
    if "" in given.values():
        raise InputError("--context takes KEY=VALUE, with a value. Leave out what is not known.")
    recommender = Recommender(
        model,
        ads,
        embedder=embedder,
        writer=make_writer(writer, writer_model, cache, max_calls),
        feedback=feedback,
        weights=weights,
        text=text,
        interests=interests or (),
        block=block or (),
        allow_sensitive=allow_sensitive,
        cache_dir=cache,
    )
    for doubt in recommender.clicks.doubts(given) if recommender.clicks else []:
        print(doubt, file=sys.stderr)
    count, averaged, replaced = 0, dict[str, None](), Counter[str]()
    withheld, notes, short = Counter[str](), Counter[str](), 0
    results = recommender.recommend_all(users, given, top=top, shortlist=shortlist)
    with text_writer(out) as file:
        for result in tqdm(results, unit=" users", delay=5, disable=None):
            print(result.model_dump_json(), file=file)
            count += 1
            withheld.update(result.withheld.keys())
            notes.update(result.notes)
            short += bool(result.withheld) and len(result.ads) < top
            averaged |= dict.fromkeys(result.averaged_over)
            replaced.update(fault for ad in result.ads for fault in ad.replaced().values())

    say = partial(print, file=sys.stderr if is_stream(out) else sys.stdout)
    say(f"Wrote {count:,} users' ads to {out} (writer: {writer}; embedder: {embedder}).")
    if averaged:
        say(f"Averaged over what the model needs and was not given: {', '.join(averaged)}.")
    for why, people in withheld.items():
        say(f"Ads withheld from {people:,} of them: {why}. See `withheld`.")
    if embedder == "tfidf" and not all(ad.restricted for ad in recommender.pool.ads):
        say("TF-IDF spots restricted ads only by their spelling: mark them in a column `restricted`.")
    if short:
        say(f"That leaves {short:,} with fewer than {top} ads.")
    for note, people in notes.most_common():
        print(f"For {people:,} of them: {note}", file=sys.stderr)
    if usage := recommender.writer.usage:
        say("Language model:", ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in usage.items()))
    if replaced:
        causes = ", ".join(f"{n:,} {cause}" for cause, n in replaced.most_common())
        print(
            f"Texts replaced by the original ad or a template reason: {causes}. See `flags`.", file=sys.stderr
        )
