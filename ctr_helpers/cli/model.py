"""`ctr-study fit`, `predict`, `evaluate` and `api`."""

import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ctr_helpers.cli.options import pairs

Model = Annotated[Path, Argument(help="A folder written by `ctr-study fit`.")]
Users = Annotated[Path | None, Option(metavar="CSV", help="A table of users, joined by the user id.")]
Ads = Annotated[Path | None, Option(metavar="CSV", help="A table of ads, joined by the ad id.")]


def _column(what: str) -> object:
    return Option(metavar="COL", help=what)


def fit(
    log: Annotated[Path, Argument(help="A CSV, gzip, zip or Parquet file, or a folder of parts.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The model folder to write.")],
    label: Annotated[str | None, _column("The column of clicks.")] = None,
    time: Annotated[str | None, _column("The time of the impression.")] = None,
    user: Annotated[str | None, _column("The user id.")] = None,
    ad: Annotated[str | None, _column("The ad id.")] = None,
    impressions: Annotated[
        str | None, _column("Each row's impressions, where the label counts clicks.")
    ] = None,
    group: Annotated[
        str | None, _column("Rows that share a level, such as one A/B test. Default: the user.")
    ] = None,
    users: Users = None,
    ads: Ads = None,
    features: Annotated[
        str | None,
        Option(
            metavar="SET", help="frozen, profile, history or COL,COL. Default: history if users come back."
        ),
    ] = None,
    types: Annotated[
        list[str] | None,
        Option("--type", metavar="COL=KIND", help="categorical, numeric, time, list, text, id or ignore."),
    ] = None,
    drop: Annotated[list[str] | None, _column("A column not to learn from.")] = None,
    allow: Annotated[list[str] | None, _column("A column that may all but equal the label.")] = None,
    model: Annotated[str, Option(metavar="NAME", help="auto, hierarchical, logistic, dcn_v2, ...")] = "auto",
    embedder: Annotated[str, Option(metavar="NAME", help="For text: minilm, mpnet or tfidf.")] = "minilm",
    rows: Annotated[int | None, Option(min=1, metavar="N", help="Use a uniform sample of rows.")] = None,
    seed: Annotated[int, Option(min=0, max=2**31, metavar="N", help="For sample, split and training.")] = 0,
) -> None:
    """Fit a click model to a log, report on held-out rows, and save it."""
    kinds = pairs("--type", types, at_last=True)

    from ctr_helpers.predictor import check_destination, fit_log

    check_destination(out, [log, users, ads])
    predictor = fit_log(
        log,
        label=label,
        time=time,
        user=user,
        ad=ad,
        impressions=impressions,
        group=group,
        users=users,
        ads=ads,
        features=features,
        types=kinds,
        drop=drop or (),
        allow=allow or (),
        model=model,
        embedder=embedder,
        rows=rows,
        seed=seed,
        say=typer.echo,
        progress=True,
    )
    predictor.save(out)
    doubts = predictor.report.warnings if predictor.report else []
    typer.echo(f"Saved the model to {out}, but {doubts[0]}" if doubts else f"Saved the model to {out}.")


def predict(
    model: Model,
    rows: Annotated[Path, Argument(help="The rows to score, in any form that `fit` reads.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="The scores, in order: .csv, .csv.gz, .parquet, .xlsx...")
    ],
    users: Users = None,
    ads: Ads = None,
    keep: Annotated[list[str] | None, _column("A column to copy beside the scores.")] = None,
    explain: Annotated[bool, Option("--explain", help="Add each row's top SHAP contributions.")] = False,
) -> None:
    """Write each row's click probability."""
    from ctr_helpers.files import check_output, is_stream
    from ctr_helpers.predictor import load_model, model_files, predict_file

    check_output(out, model_files(model))
    summary = predict_file(
        load_model(model), rows, out, users=users, ads=ads, keep=keep or (), explain=explain
    )
    typer.echo(f"{summary}\nWrote {out}.", err=is_stream(out))


def evaluate(
    model: Model,
    log: Annotated[Path, Argument(help="Labelled rows that the model did not train on.")],
    label: Annotated[str | None, _column("The column of clicks, if its name has changed.")] = None,
    users: Users = None,
    ads: Ads = None,
    rows: Annotated[int | None, Option(min=1, metavar="N", help="Use a uniform sample of rows.")] = None,
) -> None:
    """Print fit's report for a saved model, on later labelled rows."""
    from ctr_helpers.predictor import evaluate_log, load_model

    typer.echo(evaluate_log(load_model(model), log, label=label, users=users, ads=ads, rows=rows))


def api(
    model: Model,
    ads: Annotated[Path | None, Option(metavar="CSV", help="The ads that /recommend chooses among.")] = None,
    embedder: Annotated[str, Option(metavar="NAME", help="For /recommend: minilm or tfidf.")] = "minilm",
    host: Annotated[str, Option(help="Any other than the default lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, metavar="N")] = 8000,
) -> None:
    """Serve /predict and /recommend over HTTP, with OpenAPI docs at /docs."""
    import uvicorn

    from ctr_helpers.api import LOOPBACK, make_api
    from ctr_helpers.predictor import load_model
    from ctr_helpers.rerank.recommender import Recommender

    predictor = load_model(model)
    recommender = Recommender(predictor, ads, embedder=embedder) if ads else None
    if host not in LOOPBACK:
        warnings.warn("this server has no login: whoever can reach it can use the model.", stacklevel=1)
    uvicorn.run(make_api(predictor, recommender, host), host=host, port=port, access_log=False)
