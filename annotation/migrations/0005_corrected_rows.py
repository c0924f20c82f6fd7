"""Correct the rows that release 0.1.0 stored."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.models import F, Q
from django.utils import timezone

from annotation.domain.corrected_keys import with_corrected_key
from annotation.domain.item import Content, Texts
from annotation.domain.outputs import FAILED_DETAIL, Mark, offered
from annotation.domain.replies.label_rule import FAILURE_MARKS, is_failure, without_thinking
from annotation.domain.replies.scorers import LABEL, choice_of, labelled_choice, marks_of
from annotation.domain.replies.tolerant import answers_by_letter
from annotation.kinds.choosing import chose_key
from annotation.kinds.marked_errors import major_errors_left
from annotation.stats.majority import deciding

_HAS_A_TAG = Q(reply__contains="<") | Q(reply__icontains="think]") | Q(reply__icontains="think▷")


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


def set_failures_aside(apps: Any, editor: Any) -> None:
    """Unjoin each failed output. It keeps its revision, since an audit may show it, and its ballots."""
    outputs, ballots = (apps.get_model("annotation", name).objects for name in ("Output", "Ballot"))
    marked = Q(*(("reply__startswith", mark) for mark in FAILURE_MARKS), _connector=Q.OR)
    failed = [
        *outputs.filter(marked, item__isnull=False).values_list("pk", "reply"),
        *ballots.filter(marked).values_list("output", "reply"),
    ]
    for pk, reply in failed:
        if is_failure(reply):
            outputs.filter(pk=pk).update(item=None, problem="failed", detail=FAILED_DETAIL, marks={}, choice="")


def read_tagged_replies(apps: Any, editor: Any) -> None:
    """Score stored replies as new ones are: tagged thinking is no answer."""
    outputs, ballots = (apps.get_model("annotation", name).objects for name in ("Output", "Ballot"))
    tagged = outputs.filter(_HAS_A_TAG | Q(pk__in=ballots.filter(_HAS_A_TAG).values("output")), item__isnull=False)
    for run in apps.get_model("annotation", "Run").objects.filter(pk__in=tagged.values("run")):
        joined = outputs.filter(run=run, item__isnull=False).select_related("revision", "translation")
        replies = ((each.reply, _asked(each, each.order)) for each in joined.iterator() if each.reply)
        by_letter = run.benchmark.scorer == "letter" or answers_by_letter(replies)
        for pk in list(tagged.filter(run=run).values_list("pk", flat=True)):
            output = joined.get(pk=pk)
            if run.votes_read_by:
                _vote_again(output, run.votes_read_by, by_letter, apps)
            elif without_thinking(output.reply) == output.reply.strip():
                continue
            asked = _asked(output, output.order)
            output.choice = choice_of(output.reply, asked, by_letter)
            output.marks = marks_of(output.reply, output.choice, asked)
            output.save()


def _vote_again(output: Any, rule: str, by_letter: bool, apps: Any) -> None:
    ballots = list(output.ballots.order_by("number"))
    for ballot in ballots:
        asked = _asked(output, ballot.order)
        choice = choice_of(ballot.reply, asked, by_letter)
        marks = marks_of(ballot.reply, choice, asked)
        ballot.choice = labelled_choice(ballot.reply, asked) if rule == LABEL else choice
        ballot.is_right = marks[rule] == Mark.RIGHT if marks else None
    winner = ballots[deciding([ballot.choice for ballot in ballots])]
    # People's verdicts are on the reply that they were shown, so an audited output keeps it.
    if not winner.is_deciding and not apps.get_model("annotation", "Unit")._base_manager.filter(output=output).exists():
        own_order = [option.id for option in _asked(output, None).options]
        output.reply, output.order = winner.reply, None if winner.order == own_order else winner.order
        # They were given on another reply.
        output.verdicts.all().delete()
        for ballot in ballots:
            ballot.is_deciding = ballot is winner
    for ballot in ballots:
        ballot.save()


def _asked(output: Any, order: Sequence[str] | None) -> Content:
    content = Content.from_json(output.revision.data)
    if translation := output.translation:
        content = Texts(tuple(translation.turns), translation.options).applied_to(content)
    return content if order is None else offered(content, order)


def mark_again(apps: Any, editor: Any) -> None:
    """Mark again the practice and gold answers whose keys were corrected."""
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


def reset_idle_directions(apps: Any, editor: Any) -> None:
    """Outside XModBench's layout, directions=one asked every item."""
    for study in _rows(apps, "Study"):
        directed = _rows(apps, "Unit").filter(study=study).exclude(item__direction="")
        if study.settings.get("directions") == "one" and not directed.exists():
            study.settings["directions"] = "all"
            study.save(update_fields=["settings"])


def dispute_unmended_errors(apps: Any, editor: Any) -> None:
    """Take back the acceptance of each edit that left the text of its own major error in place."""
    for assignment in list(
        _rows(apps, "Assignment").filter(applied_translation__is_present=True, seat__answer__isnull=False)
    ):
        edit, errors = assignment.applied_translation, assignment.answer.data.get("form", {}).get("errors", [])
        source = Content.from_json(assignment.revision.data)
        if not major_errors_left(errors, _texts(assignment.translation).rows(source), _texts(edit).rows(source)):
            continue
        about = {"item_id": edit.item_id, "aspect": "translation", "language": edit.language}
        accepted = _rows(apps, "Acceptance").filter(**about, covers=edit.covers)
        # An adjudicator who kept it has overruled the mark.
        if accepted.exists() and not accepted.filter(decision__isnull=False).exists():
            accepted.delete()
            dispute = about | {"unit_id": assignment.unit_id, "decision": None}
            _rows(apps, "Dispute").get_or_create(**dispute, defaults={"reason": "major-error"})


def hash_references(apps: Any, editor: Any) -> None:
    """Count an open-ended item's reference answers among the texts that its translations were made from."""
    sources = {}
    for pk in list(_rows(apps, "Revision").filter(option_count=0).order_by("number").values_list("pk", flat=True)):
        revision = _rows(apps, "Revision").get(pk=pk)
        content = sources[revision.item_id, revision.text_hash] = Content.from_json(revision.data)
        _rows(apps, "Revision").filter(pk=pk).update(text_hash=content.text_hash())
    for pk, *made_from in list(_rows(apps, "Translation").values_list("pk", "item", "source_hash")):
        if source := sources.get(tuple(made_from)):
            translation = _rows(apps, "Translation").filter(pk=pk)
            translation.update(source_hash=source.text_hash(), covers=_texts(translation.get()).hash_with(source))


def _rows(apps: Any, model: str) -> Any:
    return apps.get_model("annotation", model)._base_manager.all()


def _texts(translation: Any) -> Texts:
    return Texts(tuple(translation.turns), translation.options)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_new_tables")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (
            find_makers,
            end_what_the_revoked_made,
            set_failures_aside,
            read_tagged_replies,
            mark_again,
            reset_idle_directions,
            dispute_unmended_errors,
            hash_references,
        )
    ]
