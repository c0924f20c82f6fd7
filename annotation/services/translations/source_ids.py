"""Match the ids in a file of translations to the right source, where prefixes keep equal ids apart."""

from dataclasses import replace

from annotation.domain.errors import BadFile
from annotation.formats.translation_files import Delivery
from annotation.models import Benchmark
from annotation.services.items.sources import Source, sources_of


def with_ids_of(benchmark: Benchmark, source: Source, delivery: Delivery) -> Delivery:
    """Put the source's prefix before each id that lacks it, as the ids in its own file do."""
    own = _ids_in(benchmark, source)

    def prefixed(name: str) -> str:
        return name if name in own and source.prefix + name not in own else source.prefix + name

    return replace(delivery, supplied=[replace(each, id=prefixed(each.id.strip())) for each in delivery.supplied])


def require_unambiguous_ids(benchmark: Benchmark, delivery: Delivery) -> None:
    """Refuse a file that names no source, although its ids may be those of a source that has a prefix."""
    # A worklist has the ids that Earmark knows, and so has a file with any prefixed id.
    given = [each.id.strip() for each in delivery.supplied if not each.stamp]
    prefixed = {
        source.name: (source.prefix, _ids_in(benchmark, source)) for source in sources_of(benchmark) if source.prefix
    }
    if not prefixed or any(not own.isdisjoint(given) for _, own in prefixed.values()):
        return
    for name, (prefix, own) in prefixed.items():
        if twin := next((each for each in given if prefix + each in own), None):
            names = ", ".join(source.name for source in sources_of(benchmark))
            raise BadFile(
                delivery.name,
                f"its id {twin!r} may mean the item {prefix + twin!r} of the source {name}. "
                f"Say which source the file translates (--source): {names}.",
            )


def _ids_in(benchmark: Benchmark, source: Source) -> set[str]:
    items = benchmark.items.present().filter(source_number=source.number)
    return {name.strip() for name in items.values_list("source_id", flat=True)}
