"""List the different pairs of a tag and a value that a benchmark has, without reading every item's tags."""

from django.db import connection
from django.db.models import Min, QuerySet
from django.db.models.expressions import RawSQL

from annotation.models import Tag

# It jumps through the index from each pair to the next. Grouping would read an entry for every tag of every item.
_FIRST_ROWS_ON_SQLITE = """
    WITH RECURSIVE pairs (pair) AS (
        SELECT min(pair) FROM annotation_tag WHERE benchmark_id = %s
        UNION ALL
        SELECT (SELECT min(pair) FROM annotation_tag WHERE benchmark_id = %s AND pair > pairs.pair)
        FROM pairs WHERE pair IS NOT NULL
    )
    SELECT (SELECT min(id) FROM annotation_tag WHERE benchmark_id = %s AND pair = pairs.pair) FROM pairs
"""


def one_of_each_pair(benchmark_id: int) -> QuerySet[Tag]:
    """Return the first row of each different name and value among a benchmark's tags."""
    if connection.vendor == "sqlite":
        return Tag.objects.filter(pk__in=RawSQL(_FIRST_ROWS_ON_SQLITE, [benchmark_id] * 3))
    pairs = Tag.objects.filter(benchmark=benchmark_id).values("pair")
    return Tag.objects.filter(pk__in=pairs.annotate(first=Min("pk")).values("first"))
