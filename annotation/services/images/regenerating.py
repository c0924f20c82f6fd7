"""The list of images to regenerate."""

from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Exists, OuterRef, Q

from annotation.files.image_names import own_name
from annotation.files.tables import inert_csv
from annotation.models import Benchmark, Finding, Role
from annotation.services.accounts.access import Actor, require_role
from annotation.services.images.image_states import FINDINGS, ImageStanding, ImageState, having_state, standings_where

COLUMNS = ("id", "option", "text", "question", "path", "file", "state", "reasons", "notes")


def to_regenerate(actor: Actor, benchmark: Benchmark, *, with_findings: bool = False) -> Iterator[ImageStanding]:
    """Return the images that were sent back or marked and, on request, unaccepted ones that have a finding."""
    require_role(actor, benchmark.pk, Role.OWNER)
    having = having_state()
    wanted = having[ImageState.SENT_BACK] | having[ImageState.MARKED]
    if with_findings:
        flawed = Finding.objects.filter(item=OuterRef("pk"), code__in=FINDINGS, is_dismissed=False)
        wanted |= Q(Exists(flawed)) & ~having[ImageState.ACCEPTED]
    standings = standings_where(benchmark, wanted)
    return (each for each in standings if each.is_to_regenerate or (with_findings and each.findings))


def rows_to_regenerate(actor: Actor, benchmark: Benchmark, *, with_findings: bool) -> list[dict[str, str]]:
    return list(map(_row, to_regenerate(actor, benchmark, with_findings=with_findings)))


def as_csv(rows: Sequence[Mapping[str, str]]) -> bytes:
    """Return the rows as CSV with a byte-order mark, without which Excel misreads UTF-8."""
    return inert_csv([COLUMNS, *([row[column] for column in COLUMNS] for row in rows)]).encode("utf-8-sig")


def _row(each: ImageStanding) -> dict[str, str]:
    image, item = each.image, each.item
    file = own_name(item.source_id, image.label) + ".png"
    reasons, notes = "; ".join([*each.reasons, *each.findings]), "\n".join(each.notes)
    cells = (item.source_id, image.label, image.option.text, item.current.content.question, image.media.path)
    return dict(zip(COLUMNS, (*cells, file, each.state.value, reasons, notes), strict=True))
