"""The one error and the one warning that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

LIKENESS = 0.7  # 'avazoo' is this much like 'avazu'; 'lr' is not like 'l2'
SHORTEST_PREFIX = 3
MOST_LISTED = 80


class InputError(ValueError):
    """A file, parameter or data set cannot be used. The message names the cause and the fix."""


class InputWarning(UserWarning):
    """The input can be used, but something in it deserves a look."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's or a user's name before whatever goes wrong with its content, once."""
    try:
        yield
    except InputError as error:
        if hasattr(error, "file"):
            raise
        named = InputError(f"{name}: {error}")
        vars(named)["file"] = name
        raise named from None


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence with the valid name that `name` starts or misspells, whatever its case; or nothing."""
    spellings = {choice.casefold(): choice for choice in valid}
    name = name.casefold()
    matches = sorted((choice for choice in spellings if choice.startswith(name)), key=len)
    if not matches or len(name) < SHORTEST_PREFIX:
        matches = get_close_matches(name, spellings, n=1, cutoff=LIKENESS)
    return f" Did you mean {spellings[matches[0]]!r}?" if matches else ""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that suggests what `name` stands for, or else lists the choices."""
    choices = list(valid)
    if sentence := suggestion(name, choices):
        return sentence
    return f" Choose from {', '.join(choices)}." if 0 < len(choices) <= MOST_LISTED else ""
