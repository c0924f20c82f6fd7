"""Mark again the practice and gold answers whose keys were corrected under release 0.1.0."""

from typing import Any

from django.db import migrations
from django.db.models import F

from annotation.domain.corrected_keys import with_corrected_key
from annotation.domain.item import Content
from annotation.kinds.choosing import chose_key


def mark_again(apps: Any, editor: Any) -> None:
    assignments = apps.get_model("annotation", "Assignment")._base_manager.filter(is_right__isnull=False)
    for assignment in assignments.exclude(revision=F("unit__item__revision")).select_related("revision"):
        shown, answers = Content.from_json(assignment.revision.data), list(assignment.answers.order_by("pk"))
        revisions = assignment.revision.item.revisions.filter(number__gt=assignment.revision.number).order_by("number")
        content = with_corrected_key(shown, assignment.order, [Content.from_json(each.data) for each in revisions])
        if content.key == shown.key:
            continue
        if assignment.purpose == "practice":
            assignment.is_right = bool(chose_key(assignment.locked | answers[0].data, content)) if content.key else None
        else:
            # A change of mind that came after a pause was stored, but not marked.
            marked = [
                each for each in answers if chose_key(assignment.locked | each.data, shown) == assignment.is_right
            ]
            assignment.is_right = chose_key(assignment.locked | (marked or answers)[-1].data, content)
        assignment.save(update_fields=["is_right"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_failed_and_tagged_replies")]
    operations = [migrations.RunPython(mark_again, migrations.RunPython.noop)]
