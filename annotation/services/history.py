from dataclasses import dataclass
from datetime import datetime

from annotation.domain.changes import Change, changes_between
from annotation.domain.item import Content
from annotation.models import Item, Translation


@dataclass(frozen=True)
class Event:
    title: str
    author: str
    at: datetime
    reason: str
    changes: list[Change]
    is_clash: bool = False


def history_of(item: Item) -> list[Event]:
    """Revisions and decisions, newest first. A decision and the revision it made are one event."""
    decisions = list(item.decisions.select_related("by_person", "by_admin"))
    making = {d.revision_id: d for d in decisions if d.ruling in (d.Ruling.REKEY, d.Ruling.EDIT)}
    events = [
        Event(f"Decision: {d.get_ruling_display().lower()}", d.author, d.created_at, d.reason, [])
        for d in decisions
        if d not in making.values()
    ]
    before: Content | None = None
    for revision in item.revisions.select_related("by_person", "by_admin").order_by("number"):
        title = f"Revision {revision.number}"
        if revision.pk in making:
            title += f", by decision: {making[revision.pk].get_ruling_display().lower()}"
        changes = list(changes_between(before, revision.content)) if before else []
        events.append(Event(title, revision.author, revision.created_at, revision.reason, changes))
        before = revision.content
    events.sort(key=lambda event: event.at, reverse=True)
    if item.clashed_at and (clash := clash_of(item)):
        reason = "The edit made here was kept. The file would change it so:"
        events.insert(0, Event("Clash with a new version", item.source_file, item.clashed_at, reason, clash, True))
    return events


def clash_of(item: Item) -> list[Change]:
    """From the edit made here to what the file now says. Empty once they agree, or someone has chosen."""
    return list(changes_between(item.current.content, item.source_content)) if item.clashed_at else []


def present_translations(item: Item) -> list[Translation]:
    every = item.translations.select_related("made_from").order_by("language", "number")
    return list({translation.language: translation for translation in every}.values())
