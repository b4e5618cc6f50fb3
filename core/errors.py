"""The error that a user can put right."""


class InputError(ValueError):
    """Bad input. `place` is a key such as `data[1].tcrit`, or a file and line; `reason` has the value and a fix."""

    def __init__(self, place: str, reason: str) -> None:
        super().__init__(place, reason)
        self.place = place
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}" if self.place else self.reason


class NeedsOptions(InputError):
    """A file may well be a record, but it does not state its time unit or the order of its columns."""
