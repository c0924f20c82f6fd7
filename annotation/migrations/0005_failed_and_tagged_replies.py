"""Score stored replies as new ones are: a failed request is missing, and tagged thinking is no answer."""

from collections.abc import Sequence
from typing import Any

from django.db import migrations, models
from django.db.models import Q

from annotation.domain.item import Content, Texts
from annotation.domain.outputs import FAILED_DETAIL, Mark, offered
from annotation.domain.replies.label_rule import FAILURE_MARKS, is_failure, without_thinking
from annotation.domain.replies.scorers import LABEL, choice_of, labelled_choice, marks_of
from annotation.domain.replies.tolerant import answers_by_letter
from annotation.stats.majority import deciding

_HAS_A_TAG = Q(reply__contains="<") | Q(reply__icontains="think]") | Q(reply__icontains="think▷")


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


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_makers_of_links")]
    operations = [
        migrations.RemoveConstraint("output", "output_joins_or_says_why"),
        migrations.AddConstraint(
            "output",
            models.CheckConstraint(
                condition=Q(item__isnull=False, revision__isnull=False, problem="")
                | (Q(item=None, revision=None) & ~Q(problem=""))
                | Q(item=None, problem__in=("no-reply", "failed")),
                name="output_joins_or_says_why",
            ),
        ),
        migrations.RunPython(set_failures_aside),
        migrations.RunPython(read_tagged_replies),
    ]
