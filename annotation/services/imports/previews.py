"""What an import would find, and how its first items would look."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.conf import settings

from annotation.checks import count_findings
from annotation.domain.errors import Refusal
from annotation.domain.findings import Subject
from annotation.domain.item import Content, Media, Option, SourceItem, Turn
from annotation.domain.text import letter
from annotation.media import isolation
from annotation.media.facts import BrokenMedia
from annotation.models import Asset
from annotation.services.db.batches import batches
from annotation.services.items import assets
from annotation.services.jobs.jobs import Progress
from annotation.services.storage.intake import Stock

SAMPLE_SIZE = 3


def findings_of(items: Sequence[SourceItem], scorer: str, stock: Stock, progress: Progress) -> dict[str, int]:
    """Count the findings that the items would have. Nothing is stored."""
    faults, warnings, likenesses = {}, {}, {}
    unknown = set().union(*(item.content.assets() for item in items))
    for batch in batches(list(unknown)):
        checked = Asset.objects.filter(pk__in=batch).exclude(state=Asset.State.PENDING)
        for sha256, fault, warned, likeness in checked.values_list("pk", "fault", "warnings", "likeness"):
            unknown.remove(sha256)
            warnings[sha256], likenesses[sha256] = warned, bytes(likeness)
            if fault:
                faults[sha256] = fault
    files = [(asset.sha256, path) for asset, path in stock.files if asset.sha256 in unknown]
    for done, (sha256, path) in enumerate(files, 1):
        try:
            facts = isolation.probe(path, settings.EARMARK_DECODE_SECONDS)
            warnings[sha256], likenesses[sha256] = facts.warnings, facts.likeness
        except BrokenMedia as error:
            faults[sha256] = str(error)
        progress("Checking media", done, len(files))
    return count_findings(
        Subject(
            item.content,
            faults,
            warnings,
            scorer,
            item.misalignment,
            likenesses=likenesses,
            required_parts=item.required_parts,
        )
        for item in items
    )


def sample_of(items: Sequence[SourceItem]) -> list[SourceItem]:
    """Return the first, the middle and the last item, since a file's start is often its tidiest part."""
    return [items[n] for n in sorted({step * (len(items) - 1) // (SAMPLE_SIZE - 1) for step in range(SAMPLE_SIZE)})]


def in_words(item: SourceItem) -> list[str]:
    """Return an item as lines of text, with its key marked."""

    def line(part: Turn | Option) -> str:
        return " ".join(filter(None, [part.text, *(f"[{media.path}]" for media in part.media)]))

    content = item.content
    options = [f"{letter(n)}. {line(o)}{' (key)' * (o.id == content.key)}" for n, o in enumerate(content.options)]
    reference = [f"Reference answer: {content.reference}"] if content.reference else []
    return [*map(line, content.turns), *options, *reference]


def made_playable(item: SourceItem, stock: Stock) -> dict[str, Any]:
    """Return the item as JSON. Its media is stored and checked at once, so that a page can play it."""
    files = {asset.sha256: path for asset, path in stock.files}

    def playable(media: Media) -> Media:
        if media.asset not in files:
            return media
        try:
            with files[media.asset].open("rb") as file:
                assets.replacement_for(replace(media, asset=None), file, media.path)
        except Refusal:
            return replace(media, asset=None)
        return media

    content: Content = item.content.map_media(playable)
    return {"id": item.id, "language": item.language, "content": content.to_json()}
