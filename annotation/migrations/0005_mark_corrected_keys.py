"""Mark again the practice and gold answers whose keys were corrected under release 0.1.0."""

from typing import Any

from django.db import migrations
from django.db.models import F

from annotation.domain.corrected_keys import with_corrected_key
from annotation.domain.item import Content
from annotation.kinds.choosing import chose_key


def mark_again(apps: Any, editor: Any) -> None:
    holds = apps.get_model("annotation", "Hold")._base_manager.filter(is_right__isnull=False)
    for hold in holds.exclude(revision=F("unit__item__revision")).select_related("revision"):
        shown, answers = Content.from_json(hold.revision.data), list(hold.answers.order_by("pk"))
        revisions = hold.revision.item.revisions.filter(number__gt=hold.revision.number).order_by("number")
        content = with_corrected_key(shown, hold.order, [Content.from_json(each.data) for each in revisions])
        if content.key == shown.key:
            continue
        if hold.purpose == "practice":
            hold.is_right = bool(chose_key(hold.locked | answers[0].data, content)) if content.key else None
        else:
            # A change of mind that came after a pause was stored, but not marked.
            marked = [each for each in answers if chose_key(hold.locked | each.data, shown) == hold.is_right]
            hold.is_right = chose_key(hold.locked | (marked or answers)[-1].data, content)
        hold.save(update_fields=["is_right"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_failed_and_tagged_replies")]
    operations = [migrations.RunPython(mark_again, migrations.RunPython.noop)]
