"""The methods paragraph of a writing study, filled from what its writers did."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from annotation.domain.item import Content
from annotation.domain.text import counted
from annotation.kinds.writing import CAPTIONS
from annotation.models import Item, Study
from annotation.services.db.batches import batches
from annotation.services.items.generated_parts import credit_sentences
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.wording import listed, quoted, were
from annotation.services.studies.quality.questionnaires import QuestionTotals, methods_sentences
from annotation.services.writing.fates import QuestionFate, questions_of
from annotation.services.writing.figures import Questions, WriterRow
from annotation.services.writing.known_clips import KnownClips


def sentences(
    study: Study, whole: Questions, writers: Sequence[WriterRow], totals: Sequence[QuestionTotals], naming: Naming
) -> Iterator[str]:
    people = [row.enrolment for row in writers if row.work.questions]
    simulated = sum(each.person.is_simulated for each in people)
    kinds = {"writer": len(people) - simulated, "simulated writer": simulated}
    who = listed([counted(number, noun) for noun, number in kinds.items() if number])
    clips = counted(len({each.clip for each in whole.written}), "clip")
    questions = counted(whole.questions, "question")
    yield f"For {naming.in_label(study.benchmark.name)}, {who} wrote {questions} on {clips} in Earmark."
    if made_up := sum(row.work.questions for row in writers if row.enrolment.person.is_simulated):
        yield f"Of these, {were(made_up, 'question')} simulated, not written by people."
    yield from methods_sentences(totals, "writers")
    yield from _procedure(study, whole, naming)
    yield f"The median time per question was {whole.median_seconds:.0f} s."
    if skipped := sum(row.skipped for row in writers):
        yield f"Writers skipped a clip {counted(skipped, 'time')}."
    if excluded := sum(bool(each.excluded_at) for each in people):
        yield f"{were(excluded, 'writer')} excluded from further writing. These figures include their questions."
    yield from KnownClips().methods(study)
    yield from _review(whole)


def _review(whole: Questions) -> Iterator[str]:
    if whole.acceptance.value is None:
        yield "No question had been reviewed at the time of this report."
        return
    yield "Nobody reviewed or answered their own question."
    yield (
        f"Of the {counted(whole.acceptance.n, 'question')} that had been reviewed or dropped, "
        f"{quoted(whole.acceptance, is_share=True)} were accepted as written, and "
        f"{quoted(whole.final_acceptance, is_share=True)} with or without changes."
    )
    if whole.sent_back:
        yield f"Reviewers sent {counted(whole.sent_back, 'question')} back to the writer with a note."
    fates = Counter(whole.fates)
    if fates[QuestionFate.DROPPED]:
        yield f"{were(fates[QuestionFate.DROPPED], 'question')} dropped."
    if unsettled := fates[QuestionFate.SENT_BACK] + fates[QuestionFate.DISPUTED] + fates[QuestionFate.AGAIN]:
        yield f"{were(unsettled, 'question')} still disputed or being corrected, and so not counted as accepted."
    if fates[QuestionFate.UNREVIEWED]:
        yield f"{were(fates[QuestionFate.UNREVIEWED], 'question')} not reviewed yet."


def _procedure(study: Study, whole: Questions, naming: Naming) -> Iterator[str]:
    tasks = questions_of(study)
    forms = list(tasks.values_list("form", flat=True))
    is_open = sum(form["wrong_options"] is None for form in forms)
    types = {
        "multiple-choice, with the options put in random order": len(forms) - is_open,
        "open, with a reference answer": is_open,
    }
    yield listed([f"{were(number, 'question')} {what}" for what, number in types.items() if number]) + "."
    if unheard := sum(each.heard < 1 for each in whole.written):
        yield f"For {counted(unheard, 'question')}, the writer had not played the whole clip."
    else:
        yield "Every question was written on a clip that its writer had played in full."
    if tasks.exclude(clip__caption="", clip__labels=[]).exists():
        saw = "saw" if study.settings[CAPTIONS.name] == "show" else "did not see"
        yield f"Writers {saw} the clips' captions or labels."
    if cut := sum(form["span"] is not None for form in forms):
        yield f"For {counted(cut, 'question')}, the writer cut the clip to a span, with its samples unchanged."
    if tags := list(dict.fromkeys(name for form in forms for name in form["tags"])):
        yield f"Writers chose tags from fixed lists ({', '.join(map(naming.in_label, tags))})."
    yield "They were warned if the key was the longest option, or if the wording seemed to give it away."
    yield from credit_sentences(study.benchmark_id, partial(_contents, whole), ())


def _contents(whole: Questions, items: Collection[int]) -> Iterator[tuple[int, Content]]:
    for batch in batches(each.item for each in whole.written if each.item in items):
        for item in Item.objects.filter(pk__in=batch).select_related("revision"):
            yield item.pk, item.current.content
