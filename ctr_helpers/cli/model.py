"""`ctr-study fit` and `ctr-study predict`."""

import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ctr_helpers.errors import InputError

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
    users: Users = None,
    ads: Ads = None,
    features: Annotated[str, Option(metavar="SET", help="frozen, profile, history or COL,COL.")] = "profile",
    types: Annotated[
        list[str] | None,
        Option("--type", metavar="COL=KIND", help="categorical, numeric, time, list, id or ignore."),
    ] = None,
    drop: Annotated[list[str] | None, _column("A column not to learn from.")] = None,
    allow: Annotated[list[str] | None, _column("A column that may all but equal the label.")] = None,
    model: Annotated[str, Option(metavar="NAME", help="auto, logistic, xgboost, dcn_v2, ...")] = "auto",
    rows: Annotated[int | None, Option(min=1, metavar="N", help="Use a uniform sample of rows.")] = None,
    seed: Annotated[int, Option(min=0, max=2**31, metavar="N", help="For sample, split and training.")] = 0,
) -> None:
    """Fit a click model to a log, report on held-out rows, and save it."""
    kinds = {}
    for pair in types or []:
        if "=" not in pair:
            raise InputError(f"--type takes COL=KIND, such as zip=categorical, not {pair!r}.")
        name, kinds[name] = pair.rsplit("=", 1)

    from ctr_helpers.predictor import check_destination, fit_log

    check_destination(out, [log, users, ads])
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: typer.echo(f"Warning: {message}", err=True)
        predictor = fit_log(
            log,
            label=label,
            time=time,
            user=user,
            ad=ad,
            users=users,
            ads=ads,
            features=features,
            types=kinds,
            drop=drop or (),
            allow=allow or (),
            model=model,
            rows=rows,
            seed=seed,
            say=typer.echo,
            progress=True,
        )
    predictor.save(out)
    typer.echo(f"Saved the model to {out}.")


def predict(
    model: Annotated[Path, Argument(help="A folder written by `ctr-study fit`.")],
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
