"""Give stored items the findings for a blank key, clip or question, since checks run only when an item changes."""

from typing import Any

from django.db import migrations, models

from annotation.checks import all_checks
from annotation.domain.findings import Severity, Subject
from annotation.domain.item import Content
from annotation.formats.blanks import StoredRecord, required_parts
from annotation.formats.shapes import Shape
from annotation.kinds import kind_named

CODES = ("blank-key", "blank-clip", "blank-question", "missing-media")
BATCH = 500


def find_blanks(apps: Any, editor: Any) -> None:
    Item, Finding = (apps.get_model("annotation", name)._base_manager for name in ("Item", "Finding"))
    for benchmark in apps.get_model("annotation", "Benchmark")._base_manager.filter(draft_of=""):
        items = Item.filter(benchmark=benchmark, is_removed=False).order_by("pk")
        records = items.values_list("source_file", "source", "direction", "source_data").iterator()
        rows = (
            StoredRecord(file, source, direction, Content.from_json(said)) for file, source, direction, said in records
        )
        required = list(required_parts(Shape.from_json(benchmark.format, benchmark.layout), rows))
        by_parts: dict[str, list[int]] = {}
        found = {}
        for (pk, data), parts in zip(items.values_list("pk", "revision__data").iterator(), required, strict=True):
            by_parts.setdefault(parts, []).append(pk)
            subject = Subject(Content.from_json(data), required_parts=parts)
            messages = {code: " ".join(all_checks()[code].notice(subject)) for code in CODES}
            if any(messages[code] for code in CODES[:3]):
                found[pk] = {code: message for code, message in messages.items() if message}
        for parts, ids in by_parts.items():
            for start in range(0, len(ids), BATCH):
                Item.filter(pk__in=ids[start : start + BATCH]).update(required_parts=parts)
        for pk, messages in found.items():
            # A blank path was reported as a missing file.
            Finding.filter(item=pk, code__in=CODES).delete()
            Finding.bulk_create(Finding.model(item_id=pk, code=code, message=said) for code, said in messages.items())
            _stop_asking(apps, pk, max(all_checks()[code].severity for code in messages))


def _stop_asking(apps: Any, item: int, severity: Severity) -> None:
    """Take away the item's unanswered seats, as a finding that came with an edit would."""
    Unit, Seat, Assignment, Enrolment = (
        apps.get_model("annotation", name)._base_manager for name in ("Unit", "Seat", "Assignment", "Enrolment")
    )
    for unit in Unit.filter(item=item, is_askable=True, purpose="results").select_related("study"):
        kind = kind_named(unit.study.kind_name)
        if unit.output_id is None and (kind.is_blind or severity == Severity.UNSHOWABLE):
            Unit.filter(pk=unit.pk).update(is_askable=False)
            Seat.filter(unit=unit).exclude(state="answered").delete()
            Enrolment.filter(ahead__unit=unit).update(passed_position=0, passed_return=0)
            Assignment.filter(unit=unit, shown_at=None).delete()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_mark_corrected_keys")]
    operations = [
        migrations.AddField(
            "item",
            "required_parts",
            models.TextField(blank=True, help_text="Of key, clip and question, those that it must not lack."),
        ),
        migrations.RunPython(find_blanks),
    ]
