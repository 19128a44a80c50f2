"""Tidy tables in; figures, LaTeX and the report out."""

from importlib.resources import files
from typing import Any

import yaml


def published() -> dict[str, Any]:
    """Every figure that the project quotes from elsewhere, with its source."""
    return yaml.safe_load(files(__name__).joinpath("published.yaml").read_text(encoding="utf-8"))
