"""What several commands' options share."""

from ctr_helpers.errors import InputError


def pairs(option: str, settings: list[str] | None, at_last: bool = False) -> dict[str, str]:
    """Each KEY=VALUE. Either may hold an = of its own: the value, or with `at_last` the key."""
    found = {}
    for setting in settings or []:
        key, equals, value = setting.rpartition("=") if at_last else setting.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{option} takes KEY=VALUE, not {setting!r}.")
        found[key.strip()] = value.strip()
    return found
