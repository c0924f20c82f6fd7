from collections.abc import Iterator

from annotation.domain.text import counted
from annotation.management.base import Result


def contents_in_words(result: Result) -> Iterator[str]:
    yield "  " + ", ".join(counted(result[f"{noun}s"], noun) for noun in ("benchmark", "answer", "file"))
    yield from (f"  missing: {name}" for name in result["missing"])
