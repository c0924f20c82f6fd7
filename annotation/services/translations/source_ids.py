"""Find the source that a file of translations is for. A translated copy of a source's own file has no prefixes."""

import json
from dataclasses import replace

from annotation.domain.item import Content
from annotation.domain.text import tidy
from annotation.formats.translation_files import Delivery
from annotation.models import Benchmark, Revision
from annotation.services.db.batches import lists_by
from annotation.services.items.bare_ids import missing_prefix
from annotation.services.items.sources import Source


def with_item_ids(benchmark: Benchmark, delivery: Delivery, sources: list[Source]) -> Delivery:
    """Return the delivery with the ids that its items have in Earmark. `sources` are those that it may be for."""
    # A worklist's rows have a stamp, and the whole ids.
    if not any(source.prefix for source in sources) or all(each.stamp for each in delivery.supplied):
        return delivery
    rows = {each.id.strip(): each for each in delivery.supplied}
    revisions = lists_by(Revision.objects.filter(item__benchmark=benchmark).values_list("item", "data").iterator())

    def signs_of(given: str, item: int) -> int:
        supplied, contents = rows[given], list(map(Content.from_json, revisions[item]))
        cells = json.dumps(dict(supplied.row), default=str, skipkeys=True)
        signs = [any(json.dumps(m.path) in cells for each in contents for m in each.all_media() if m.path)]
        if supplied.source:
            asked = {tidy(each.question) for each in contents}
            signs.append(not asked.isdisjoint(map(tidy, supplied.source.turns)))
        return sum(signs)

    prefix = missing_prefix(benchmark, rows, sources, signs_of)
    return replace(delivery, supplied=[replace(each, id=prefix + each.id.strip()) for each in delivery.supplied])
