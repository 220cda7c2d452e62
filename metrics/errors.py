"""The errors that Recscope raises on purpose."""

from metrics.lacks import Lack


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place, the cause and the cure."""

    @property
    def message(self) -> str:
        """The text as it was raised. Unlike `str(error)`, it keeps track of the arguments that it mentions."""
        return self.args[0] if len(self.args) == 1 and isinstance(self.args[0], str) else str(self)


class Unavailable(LookupError):
    """A value cannot be computed from what is loaded. Give the `Lack`, or the cause where no input is missing."""

    def __init__(self, lack: Lack | str) -> None:
        self.lack = Lack(lack) if isinstance(lack, str) else lack
        super().__init__(self.lack)
