"""The errors that Recscope raises on purpose."""


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place, the cause and the cure."""


class Unavailable(LookupError):
    """A value cannot be had from what is loaded. The message says why, such as "needs history"."""
