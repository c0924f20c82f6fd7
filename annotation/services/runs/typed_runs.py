"""Collect the answers that people typed in a study into a run, so that they are marked as a model's replies are."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.domain.replies.scorers import BY_JUDGE
from annotation.domain.text import MAX_NAME_LENGTH, counted, unused_name
from annotation.kinds.typed_answers import is_typed
from annotation.models import Answer, Output, Role, Run, Study
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.locks import in_short_transactions, lock_study
from annotation.services.reporting.study_ratings import ratings_of
from annotation.services.studies.seats import typed_copies, typed_marks
from annotation.stats.sampling import seeded_order


@dataclass(frozen=True)
class Collected:
    run: Run
    added: int
    withdrawn: int
    """The number of the run's answers that do not count any more."""


def collect(actor: Actor, study: Study, progress: Progress = no_progress) -> Collected:
    """Make the study's run of typed answers, or bring it up to date with the answers that count at present."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    ratings = ratings_of(actor, study)
    typed = set(ratings.answers.answer[is_typed(ratings.answers)].tolist()) if study.kind.joins_leaderboard else set()
    with lock_study(study):
        run = Run.objects.filter(study=study).first()
        if not typed and run is None:
            raise Refusal(
                f"{study.name} has no typed answers to collect. People type them in a human baseline, for "
                "items that have a reference answer and no options."
            )
        run = run or _new_run(actor, study)
        run.is_simulated = bool(ratings.simulated_answers)
        run.save()
    held = set(typed_marks.answers_behind(run.outputs.all()))
    # In the order of answering, an output's place in a list could tell whose it is.
    fresh = [int(pk) for pk in seeded_order(map(str, typed - held), study.seed, "typed answers")]
    report = partial(progress, "Collecting the answers")
    in_short_transactions(study.benchmark_id, fresh, partial(_add, run), most=1000, report=report)
    typed_copies.follow_study(study)
    typed_marks.mark_all(study.benchmark_id, sorted(typed))
    if fresh:
        with lock_study(study):
            what = f"{counted(len(fresh), 'typed answer')} of {study.name}, for the run {run.name}"
            log.record(actor, log.Action.IMPORT, study.benchmark, what)
    return Collected(run, len(fresh), len(held - typed))


def as_file(actor: Actor, run: Run) -> bytes:
    """Return the typed answers as JSON Lines, for a judge outside Earmark. They do not say who typed them."""
    require_role(actor, run.benchmark_id, Role.OWNER)
    log.record_export(actor, run.benchmark, f"The typed answers of the run {run.name}")
    return "".join(_lines(run)).encode()


def _lines(run: Run) -> Iterator[str]:
    outputs = run.outputs.exclude(item=None).select_related("item", "revision", "translation")
    for output in outputs.order_by("item__position", "pk").iterator(500):
        assert output.item is not None
        asked = output.asked
        row = {"id": output.item.source_id, "language": output.language, "question": asked.question}
        yield json.dumps(row | {"reference": asked.reference, "reply": output.reply}, ensure_ascii=False) + "\n"


def _new_run(actor: Actor, study: Study) -> Run:
    taken = set(study.benchmark.runs.values_list("name", flat=True))
    name = unused_name(f"{study.name[: MAX_NAME_LENGTH - 15]}-answers", taken)
    facts = {"scorer": BY_JUDGE, "inputs": study.settings["inputs"], **actor.signature(study.benchmark_id)}
    return Run(benchmark=study.benchmark, study=study, name=name, **facts)


def _add(run: Run, answer_ids: list[int]) -> None:
    """Copy these answers into the run. Those that it already has are skipped."""
    if not Run.objects.filter(pk=run.pk).exists():
        raise Refusal(f"The run {run.name} was deleted while the answers were being collected. Collect them again.")
    stored = set(typed_marks.answers_behind(run.outputs.filter(answer__in=answer_ids)))
    answers = Answer.every.select_related("assignment__unit__item").in_bulk(answer_ids)
    outputs = []
    for answer in (answers[pk] for pk in answer_ids if pk not in stored):
        unit = answer.assignment.unit
        shown = {"revision_id": answer.revision_id, "translation_id": answer.translation_id, "language": unit.language}
        said = {"answer": answer, "reply": answer.data["text"], "called": unit.item.source_id}
        outputs.append(Output(run=run, item=unit.item, **shown, **said))
    Output.objects.bulk_create(outputs)
