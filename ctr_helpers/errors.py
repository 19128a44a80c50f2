"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, parameter or data set cannot be used. The message names the cause and the fix."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the valid name most like `name`."""
    matches = get_close_matches(name, list(valid), n=1, cutoff=0)
    return f" Did you mean {matches[0]!r}?" if matches else ""
