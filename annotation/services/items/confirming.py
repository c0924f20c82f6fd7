"""Changes that could undo much work go ahead only when the benchmark's name is typed again."""

from annotation.domain.errors import Refusal
from annotation.domain.text import tidy


class Unconfirmed(Refusal):
    def __init__(self, warning: str, name: str) -> None:
        super().__init__(f"{warning} Nothing was changed. Type “{name}” to confirm it (--confirm).", field="name")


def require_confirmed(warning: str, name: str, typed_name: str) -> None:
    """Refuse unless the name was typed. An empty warning means that nothing needs confirming."""
    if warning and tidy(typed_name) != name:
        raise Unconfirmed(warning, name)
