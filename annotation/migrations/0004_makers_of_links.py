"""Record who made each link and token, so that it can end with their access."""

from typing import Any

from django.conf import settings
from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone


def find_makers(apps: Any, schema_editor: object) -> None:
    """Name the makers of export tokens and staff links, each from the log entry that was written just before it."""
    credentials = apps.get_model("annotation", "Credential").objects
    entries = apps.get_model("annotation", "LogEntry").objects.filter(action="account").order_by("at", "pk")
    people = apps.get_model("annotation", "Person").objects
    admins = {f"{user.username} (admin)": user.pk for user in apps.get_model(settings.AUTH_USER_MODEL).objects.all()}
    for credential in list(credentials.filter(Q(kind="export") | Q(person__role__in=["owner", "adjudicator"]))):
        if person := credential.person:
            # Replacing a link was logged as revoking the old one.
            about = Q(what=f"Invited {person.name} as an {person.role}") | Q(person=person.pk)
        else:
            about = Q(what="Made an export token")
        benchmark = (person or credential).benchmark_id
        if entry := entries.filter(about, benchmark_number=benchmark, at__lte=credential.created_at).last():
            credential.by_person = people.filter(pk=entry.by_person).first()
            credential.by_admin_id = None if entry.by_person else admins.get(entry.by)
            credential.save(update_fields=["by_person", "by_admin"])


def end_what_the_revoked_made(apps: Any, schema_editor: object) -> None:
    """Revoke what was made by anyone who has no access left, and log each."""
    live = apps.get_model("annotation", "Credential").objects.filter(revoked_at=None)
    with_access = live.filter(person__isnull=False).values("person")
    by_the_revoked = Q(by_admin__is_active=False) | (Q(by_person__isnull=False) & ~Q(by_person__in=with_access))
    # Ending an owner's link can leave what that owner made without a maker, too.
    while ended := list(live.filter(by_the_revoked)):
        for credential in ended:
            person, benchmark = credential.person, (credential.person or credential).benchmark
            what = f"the link of {person.name}" if person else f"the export token …{credential.ending}"
            live.filter(pk=credential.pk).update(revoked_at=timezone.now())
            apps.get_model("annotation", "LogEntry").objects.create(
                action="account",
                by="an upgrade",
                benchmark_number=benchmark.pk,
                benchmark=benchmark.name,
                what=f"Ended {what}, because the person who made it no longer has access",
            )


def _maker(model: str, name: str, to: str) -> migrations.AddField:
    return migrations.AddField(
        model, name, models.ForeignKey(to, models.RESTRICT, null=True, related_name="+", db_index=False)
    )


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_clearer_names")]

    operations = [
        _maker("credential", "by_person", "annotation.person"),
        _maker("credential", "by_admin", settings.AUTH_USER_MODEL),
        _maker("openlink", "by_person", "annotation.person"),
        _maker("openlink", "by_admin", settings.AUTH_USER_MODEL),
        migrations.AddField(
            "openlink",
            "created_at",
            models.DateTimeField(auto_now_add=True, default=timezone.now),
            preserve_default=False,
        ),
        migrations.AlterField(
            "enrolment",
            "stop",
            models.CharField(
                blank=True,
                choices=[
                    ("declined", "Declined consent"),
                    ("headphones", "Failed the headphone check"),
                    ("practice", "Below the qualifying score"),
                    ("gold", "Paused on gold"),
                    ("unanswered", "Answered nothing, so given no code"),
                    ("completed", "Given the completion code"),
                ],
                help_text="Why they get no more. Answers count.",
                max_length=10,
            ),
        ),
        migrations.RunPython(find_makers, migrations.RunPython.noop),
        migrations.RunPython(end_what_the_revoked_made, migrations.RunPython.noop),
    ]
