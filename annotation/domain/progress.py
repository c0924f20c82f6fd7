"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""A function that reports progress. It is called with the stage, the steps done in it and their total."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass
