from collections.abc import Iterator

from annotation.management.base import Result
from annotation.services.operations.backups.backing_up import in_words


def contents_in_words(result: Result) -> Iterator[str]:
    yield "  " + in_words(result["benchmarks"], result["answers"], result["files"])
    yield from (f"  {fault}: {name}" for fault in ("missing", "damaged") for name in result[fault])
