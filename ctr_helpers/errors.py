"""The one error that users are meant to read."""


class InputError(ValueError):
    """A file, parameter or data set cannot be used. The message names the cause and the fix."""
