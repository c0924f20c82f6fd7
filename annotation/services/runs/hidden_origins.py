"""Tell which hidden split some outputs answer. Its rows have other ids and another order than the benchmark's file."""

from collections.abc import Iterator, Sequence

from annotation.domain.errors import Refusal
from annotation.domain.outputs import SourceOutput
from annotation.formats.outputs.matching import ItemMatch
from annotation.models import Benchmark
from annotation.services.exports.neutral_names import NEUTRAL_ID
from annotation.services.runs.run_origins import Origin
from annotation.services.runs.source_joins import Joined

NO_BUNDLE = "none"
"""Given as the bundle, it says that the outputs were made on the benchmark's own file or on a release."""


def hidden_split_of(benchmark: Benchmark, outputs: Sequence[SourceOutput], usual: Origin) -> Origin | None:
    """Return the hidden split that has most of the outputs' ids, if any has one.

    Splits that share an id ask that item alike. So of those that fit equally, the run's own is taken, or else the one
    that leaves fewest rows unanswered, or else the one with the latest keys.
    """
    cells = (cell for output in outputs for cell in (output.id, *output.spare.values()) if isinstance(cell, str))
    ids = {cell.strip() for cell in cells if NEUTRAL_ID.match(cell.strip())}
    best: tuple[tuple[int, ...], Origin] | None = None
    for origin in _hidden_splits(benchmark) if ids else ():
        if usual.release and not usual.bundle and origin.release != usual.release:
            continue
        fit = (len(ids.intersection(origin.row_ids(benchmark))), origin == usual, -len(origin.rows))
        # A harness's log would have named its bundle, and such a bundle would choose the run's scorer.
        rank = (*fit, max((row.revision for row in origin.rows), default=0), not origin.choices.is_for_a_tool)
        if fit[0] and (best is None or rank > best[0]):
            best = rank, origin
    return best[1] if best else None


def require_known_order(benchmark: Benchmark, joined: Joined) -> None:
    """Refuse outputs without ids that may as well follow a hidden split's order of rows or of options."""
    outputs = joined.outputs
    if any(output.key.strip() for output in outputs):
        return
    has_questions = len({output.question.strip() for output in outputs} - {""}) == len(outputs)
    lists_options = all(each.lists_options for each in joined.found if isinstance(each, ItemMatch))
    by_question = joined.ways.get("question") and not lists_options
    if not by_question and (has_questions or not joined.ways.get("position")):
        return
    is_partial = by_question or any(output.row is not None for output in outputs)
    for origin in _hidden_splits(benchmark):
        if origin.bundle and (is_partial or len(origin.rows) == len(outputs)):
            raise Refusal(
                "These outputs have no ids. They may answer the benchmark's file, or a hidden split, which has its "
                f"items and options in another order. Give the bundle's id, such as {origin.bundle.key}, if "
                f"they answer a hidden split. If they do not, give the word {NO_BUNDLE} as the bundle (--bundle).",
                field="bundle",
            )


def _hidden_splits(benchmark: Benchmark) -> Iterator[Origin]:
    """Yield those with neutral ids, the last one that was built or fetched first."""
    bundles = benchmark.bundles.defer("members", "rows").select_related("release").order_by("-built_at")
    origins = (Origin(bundle.release, bundle) for bundle in bundles)
    return (origin for origin in origins if origin.has_neutral_ids)
