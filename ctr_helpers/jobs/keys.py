"""Hashes that change whenever a fit's data, settings, libraries or code do."""

import dataclasses
import hashlib
import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError

PACKAGE = Path(__file__).parents[1]
LIBRARIES = "torch numpy pandas scipy scikit-learn xgboost xgboost-cpu imbalanced-learn optuna pyarrow"
IMPORT = re.compile(r"^\s*(?:from|import) ctr_helpers([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
MODIFIED_AT_IMPORT = {path: path.stat().st_mtime_ns for path in PACKAGE.rglob("*.py")}


@cache
def library_versions() -> dict[str, str]:
    return {name: found.version for name in LIBRARIES.split() for found in distributions(name=name)}


def fingerprint(value: Any, known: dict[int, tuple[Any, str]] | None = None) -> str:
    """A hash of the content. `known` spares rehashing what several tasks share."""
    known = {} if known is None else known
    if id(value) in known:
        return known[id(value)][1]
    content: Any
    match value:
        case pd.DataFrame():
            rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
            content = [list(value.columns), [str(dtype) for dtype in value.dtypes], fingerprint(rows)]
        case pd.Series():
            content = fingerprint(value.to_frame())
        case np.ndarray() if value.dtype != object:
            content = [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        case Mapping():
            content = [(key, fingerprint(item, known)) for key, item in value.items()]
        case list() | tuple() | np.ndarray():
            content = [fingerprint(item, known) for item in value]
        case None | str() | int() | float() | np.generic() | Path():
            content = value
        case _ if dataclasses.is_dataclass(value):
            content = [type(value).__name__, fingerprint(vars(value), known)]
        case _:
            raise TypeError(f"Cannot hash a {type(value).__name__} for the cache: pass plain data.")
    known[id(value)] = (value, hashlib.sha256(repr(content).encode()).hexdigest()[:32])
    return known[id(value)][1]


def code_fingerprint(function: Callable[..., Any]) -> str:
    """A hash of the function's file and of every module of this package that it imports, at any depth."""
    sources: dict[Path, str] = {}
    waiting = [Path(inspect.getfile(function))]
    while waiting:
        path = waiting.pop()
        if path in sources or not path.is_file():
            continue
        if MODIFIED_AT_IMPORT.get(path) not in (None, path.stat().st_mtime_ns):
            # The old code would run, and its result be stored under the new code's hash.
            raise InputError(f"{path.name} has changed since it was imported. Restart the kernel.")
        sources[path] = path.read_text()
        if "import_module(" in sources[path]:  # a list of models imports its neighbours by name
            waiting += path.parent.glob("*.py")
        for module, names in IMPORT.findall(sources[path]):
            base = PACKAGE.joinpath(*module.split("."))
            waiting += [base.with_suffix(".py"), base / "__init__.py"]
            waiting += [base / f"{name}.py" for name in re.findall(r"\w+", names)]
    return fingerprint([function.__qualname__, sorted(sources.values()), library_versions()])
