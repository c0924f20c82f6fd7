"""The append-only log. Call `record` inside the transaction that makes the change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Case, CharField, OuterRef, Q, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Cast, Coalesce, Concat, NullIf

from annotation.domain.text import counted, storable
from annotation.files.tables import inert_csv
from annotation.models import Benchmark, Decision, Item, LogEntry, Person, Role, Study
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.batches import batches
from annotation.services.db.consistent_reads import write_after_reading

Action = LogEntry.Action
COLUMNS = ("number", "at", "by", "action", "benchmark", "study", "item", "annotator", "what", "reason")


def record(
    actor: Actor,
    action: Action,
    about: Benchmark | Study | None,
    what: str,
    *,
    reason: str = "",
    person: int | None = None,
) -> None:
    """Add a log entry. `what` can never be changed, so it must not name an annotator: give their id as `person`."""
    study, benchmark = (about.name, about.benchmark) if isinstance(about, Study) else ("", about)
    fields = _signed(actor, benchmark) | {"what": storable(what), "reason": storable(reason)}
    LogEntry.objects.create(action=action, study=study, person=person, **fields)


def record_for_items(
    actor: Actor, action: Action, changes: Iterable[tuple[Item, str]], reason: str, study: Study | None = None
) -> None:
    """Add a log entry for each of one benchmark's items, with what was done to it."""
    for batch in batches(changes):
        fields = _signed(actor, batch[0][0].benchmark) | {"action": action, "reason": storable(reason)}
        fields["study"] = study.name if study else ""
        LogEntry.objects.bulk_create(LogEntry(item=item.source_id, what=what, **fields) for item, what in batch)


def record_decisions(actor: Actor, decisions: Sequence[Decision]) -> None:
    """Log decisions that were made together, for one reason."""
    changes = ((d.item, f"{d.get_ruling_display()}: {d.aspect} {d.language}".strip()) for d in decisions)
    record_for_items(actor, Action.DECISION, changes, decisions[0].reason)


def record_dismissal(
    actor: Actor, benchmark: Benchmark, code: str, count: int, noun: str, *, is_dismissed: bool
) -> None:
    if count:
        what = f"{('Dismissed' if is_dismissed else 'Showed again')} {counted(count, f'{noun} warning')} ({code})"
        record(actor, Action.DECISION, benchmark, what)


def record_export(actor: Actor, about: Benchmark | Study | None, what: str) -> None:
    write_after_reading(lambda: record(actor, Action.EXPORT, about, what))


def record_paper_export(actor: Actor, about: Benchmark | Study, *, with_names: bool) -> None:
    record_export(actor, about, f"Tables and answers for a paper, with {'names' if with_names else 'pseudonyms'}")


def record_account_change(actor: Actor, what: str, benchmark: Benchmark | None = None) -> None:
    record(actor, Action.ACCOUNT, benchmark, what)


def _signed(actor: Actor, benchmark: Benchmark | None) -> dict[str, Any]:
    person = actor.person_in(benchmark.pk) if benchmark and not actor.is_admin else None
    if person:
        by = "" if person.role == Role.ANNOTATOR else f"{person.name} ({person.role})"
    elif actor.admin:
        by = f"{actor.admin.username} (admin)"
    else:
        by = "the command line" if actor.is_command else "an export token" if actor.exports_of else "a link's holder"
    where = {"benchmark_number": benchmark.pk, "benchmark": benchmark.name} if benchmark else {}
    return {"by": by, "by_person": person and person.pk, **where}


@dataclass(frozen=True)
class LogFilter:
    action: str = ""
    search: str = ""
    since: date | None = None
    until: date | None = None


def entries(actor: Actor, benchmark: Benchmark | None, wanted: LogFilter) -> QuerySet[Any]:
    """Return log entries, newest first, with `actor_name` and `annotator`. With no benchmark, all, for an admin."""
    require_role(actor, benchmark.pk if benchmark else None, Role.OWNER)
    conditions = {
        "benchmark_number": benchmark and benchmark.pk,
        "action": wanted.action,
        "at__date__gte": wanted.since,
        "at__date__lte": wanted.until,
    }
    rows = LogEntry.objects.filter(**{name: value for name, value in conditions.items() if value}).annotate(
        actor_name=Coalesce(NullIf("by", Value("")), _name_of("by_person"), output_field=TextField()),
        annotator=_name_of("person"),
    )
    if search := storable(wanted.search).strip():
        texts = ("actor_name", "annotator", "benchmark", "study", "item", "what", "reason")
        rows = rows.filter(reduce(or_, (Q(**{f"{text}__icontains": search}) for text in texts)))
    return rows.order_by("-pk")


def _name_of(column: str) -> Case:
    """Return an expression for a person's current name, so that an erased name does not show."""
    present = Subquery(Person.objects.filter(pk=OuterRef(column)).values("name"))
    gone = Concat(Value("Annotator "), Cast(column, CharField()))
    return Case(When(**{column: None}, then=Value("")), default=Coalesce(present, gone), output_field=TextField())


def as_json(entry: Any) -> dict[str, Any]:
    when = entry.at.isoformat(timespec="seconds")
    where = (entry.benchmark, entry.study, entry.item, entry.annotator)
    cells = (entry.pk, when, entry.actor_name, entry.action, *where, entry.what, entry.reason)
    return dict(zip(COLUMNS, cells, strict=True))


def exported(actor: Actor, benchmark: Benchmark | None, rows: QuerySet[Any]) -> Iterator[bytes]:
    """Return the entries as CSV. They hold names, so the export is logged too."""
    record_export(actor, benchmark, "The log")
    return _as_csv(rows)


def _as_csv(rows: QuerySet[Any]) -> Iterator[bytes]:
    # The mark makes Excel read names as UTF-8.
    yield inert_csv([COLUMNS]).encode("utf-8-sig")
    page = list(rows[:1000])
    while page:
        yield inert_csv(as_json(entry).values() for entry in page).encode()
        page = list(rows.filter(pk__lt=page[-1].pk)[:1000])
