"""Every figure that the project quotes from elsewhere, with its source."""

from importlib.resources import files
from typing import Any

import yaml


def published() -> dict[str, Any]:
    return yaml.safe_load(files(__package__).joinpath("published.yaml").read_bytes())
