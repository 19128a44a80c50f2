"""Hashes that change whenever a fit's data, settings, libraries or code do."""

import dataclasses
import hashlib
import re
import site
import sys
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib.metadata import distributions
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError

PACKAGE = Path(__file__).parents[1]
LIBRARIES = "torch numpy pandas scipy scikit-learn xgboost xgboost-cpu imbalanced-learn optuna pyarrow"
INSTALLED = [*site.getsitepackages(), site.getusersitepackages()]
IMPORT = re.compile(r"^\s*(?:from|import) ctr_helpers([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
MODIFIED_AT_IMPORT = {path: path.stat().st_mtime_ns for path in PACKAGE.rglob("*.py")}
Known = dict[int, tuple[Any, str]]


@cache
def library_versions() -> dict[str, str]:
    return {name: found.version for name in LIBRARIES.split() for found in distributions(name=name)}


def fingerprint(value: Any, known: Known | None = None) -> str:
    """A hash of the content, be it data or code. `known` spares rehashing what several tasks share."""
    known = {} if known is None else known
    if id(value) not in known:
        known[id(value)] = (value, "itself")  # code may refer to itself
        content = repr(_content(value, known)).encode()
        known[id(value)] = (value, hashlib.sha256(content).hexdigest()[:32])
    return known[id(value)][1]


def _content(value: Any, known: Known) -> Any:
    match value:
        case pd.DataFrame():
            rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
            return [list(value.columns), [str(dtype) for dtype in value.dtypes], fingerprint(rows)]
        case pd.Series():
            return fingerprint(value.to_frame())
        case np.ndarray() if value.dtype != object:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        case None | str() | bytes() | int() | float() | np.generic() | Path():
            return value
        case Mapping():
            return [(key, fingerprint(item, known)) for key, item in value.items()]
        case list() | tuple() | np.ndarray():
            return [fingerprint(item, known) for item in value]
        case set() | frozenset():
            return sorted(fingerprint(item, known) for item in value)
        case CodeType():
            return [value.co_code, value.co_names, value.co_varnames, fingerprint(value.co_consts, known)]
        case FunctionType() if hasattr(value, "__wrapped__"):
            return [value.__code__.co_code, fingerprint(value.__wrapped__, known)]
        case FunctionType() | type() | ModuleType():
            return _code(value, known)
        case property():
            return fingerprint(value.fget, known)
        case partial():
            return fingerprint([value.func, value.args, value.keywords], known)
        case _ if hasattr(value, "__wrapped__"):  # such as a static method, or a cached function
            return fingerprint(value.__wrapped__, known)
        case _ if dataclasses.is_dataclass(value):
            return fingerprint([type(value), vars(value)], known)
    return [fingerprint(type(value), known), joblib.hash(value)]


def _code(thing: FunctionType | type | ModuleType, known: Known) -> Any:
    """The package's code counts by its files, a library's by its name, and the user's as it is in memory."""
    module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    name = f"{module}.{getattr(thing, '__qualname__', '')}"
    file = getattr(sys.modules.get(module), "__file__", None)
    if file and module.split(".")[0] == "ctr_helpers":
        return [name, package_sources(Path(file))]
    if _is_library(module.split(".")[0]):
        return name
    if isinstance(thing, FunctionType):
        used = {key: thing.__globals__[key] for key in _names(thing.__code__) if key in thing.__globals__}
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        defaults = [thing.__defaults__, thing.__kwdefaults__]
        return fingerprint([thing.__code__, defaults, closure, used], known)
    members = {key: item for key, item in vars(thing).items() if _is_content(key, item)}
    return [name, fingerprint([getattr(thing, "__bases__", ()), members], known)]


def _is_library(module: str) -> bool:
    if module == "__main__":
        return False
    if module in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    return file is not None and any(Path(file).is_relative_to(folder) for folder in INSTALLED)


def _is_content(name: str, member: Any) -> bool:
    """Leaves out what Python adds to a class or module, such as its docstring and its line number."""
    return isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def package_sources(start: Path) -> list[str]:
    """The text of a file of this package, and of every other that it imports or reads, at any depth."""
    sources: dict[Path, str] = {}
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path in sources or not path.is_file():
            continue
        if MODIFIED_AT_IMPORT.get(path) not in (None, path.stat().st_mtime_ns):
            # The old code would run, and its result be stored under the new code's hash.
            raise InputError(f"{path.name} has changed since it was imported. Restart the kernel.")
        sources[path] = path.read_text(encoding="utf-8")
        if path == PACKAGE / "models/__init__.py":  # it imports its neighbours by name
            waiting += path.parent.glob("*.py")
        waiting += [path.with_name(name) for name in re.findall(r'"(\w+\.yaml)"', sources[path])]
        for module, names in IMPORT.findall(sources[path]):
            base = PACKAGE.joinpath(*module.split("."))
            waiting += [base.with_suffix(".py"), base / "__init__.py"]
            waiting += [base / f"{name}.py" for name in re.findall(r"\w+", names)]
    return sorted(sources.values())
