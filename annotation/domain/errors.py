"""Refusals: errors whose message is written for the user. Anything else is a bug."""


class Refusal(Exception):
    """The request cannot be met. `field` names the form field to blame, if there is one."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class NotFound(Refusal):
    """The thing asked for does not exist, or the actor may not know that it does."""


class Forbidden(Refusal):
    pass


class NotSignedIn(Refusal):
    pass


class TooLarge(Refusal):
    pass


class TooMany(Refusal):
    def __init__(self, message: str, seconds_to_wait: int) -> None:
        super().__init__(message)
        self.seconds_to_wait = seconds_to_wait


class Busy(TooMany):
    def __init__(self) -> None:
        super().__init__("The server is working out other large figures. Try again in a few seconds.", 5)


class Unconfirmed(Refusal):
    """A change that could undo much work goes ahead only when the benchmark's name is typed again."""

    def __init__(self, warning: str, name: str) -> None:
        super().__init__(f"{warning} Nothing was changed. Type “{name}” to confirm it (--confirm).", field="name")


class BadFile(Refusal):
    def __init__(self, name: str, cause: str, *, line: int | None = None, unit: str = "line") -> None:
        super().__init__(f"{name}, {unit} {line}: {cause}" if line else f"{name}: {cause}")


class NoItems(BadFile):
    """The file is well formed, but holds no items."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "it holds no items.")


class StoreAway(OSError):
    """The file store cannot be reached. This is not a refusal: the request was valid, and can be made again."""


class BadRecord(Refusal):
    """One record is malformed. The reader, which knows file and line, turns it into a BadFile."""
