"""Questions with a drawing for every option, some of them faulty, and an image study of them that is under way."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.media.synthesis import hiss, in_sequence, panned, tone
from annotation.models import Assignment, Benchmark, Role, Study
from annotation.services.accounts.access import COMMAND, Actor
from annotation.services.demo.questions import DemoPicture, DemoQuestion
from annotation.services.demo.simulating import simulate
from annotation.services.studies import people
from annotation.services.studies.planning import studies
from annotation.services.studies.seats import attachments
from annotation.services.studies.seats.submissions import Submission

_ITEMS_LEFT_FOR_THE_VISITOR = 6
_TUNES = {
    "It climbs": (0, 0.5, 1),
    "It drops": (1, 0.5, 0),
    "It dips and comes back": (1, 0, 1),
    "It holds one note": (0.5, 0.5, 0.5),
}
_EARS = {"The left ear": (1, 0), "The right ear": (0, 1), "Both ears": (1, 1), "Neither ear": (0, 0)}


def pictured_questions() -> Iterator[DemoQuestion]:
    # Imported here, so that a web worker does not load Pillow to serve a question.
    from annotation.services.demo import drawing

    def counting(count: int) -> DemoQuestion:
        numbers, clip = ("One", "Two", "Three", "Four"), in_sequence(*(tone(392 + 50 * n, 0.25) for n in range(count)))
        pictures = tuple(DemoPicture(drawing.notes(n)) for n in range(1, 5))
        return DemoQuestion(
            "counting", "How many notes are played?", numbers, numbers[count - 1], (clip,), pictures=pictures
        )

    def tune(truth: str) -> DemoQuestion:
        clip = in_sequence(*(tone(330 * 2**height, 0.3) for height in _TUNES[truth]), gap=0.05)
        pictures = tuple(DemoPicture(drawing.contour(heights)) for heights in _TUNES.values())
        return DemoQuestion("pitch", "How does the tune move?", tuple(_TUNES), truth, (clip,), pictures=pictures)

    def ears(truth: str, place: float) -> DemoQuestion:
        clip, text = in_sequence(panned(hiss(0.9), place, place)), "Which ear gets the hiss? Use headphones."
        pictures = tuple(DemoPicture(drawing.listener(*sides)) for sides in _EARS.values())
        return DemoQuestion("left and right", text, tuple(_EARS), truth, (clip,), pictures=pictures)

    def spoiled(question: DemoQuestion, position: int, image: bytes, fault: str, note: str = "") -> DemoQuestion:
        pictures = list(question.pictures)
        pictures[position] = DemoPicture(image, fault, note, mended=pictures[position].file)
        return replace(question, pictures=tuple(pictures))

    yield spoiled(counting(4), 2, drawing.notes(5), "misleading", "It has five notes.")
    yield spoiled(
        tune("It drops"), 0, drawing.contour(_TUNES["It climbs"], side=16), "unclear", "It needs more pixels."
    )
    yield counting(1)
    yield ears("The right ear", 1)
    yield spoiled(
        tune("It holds one note"), 1, drawing.blank(), "irrelevant", "It came out empty. Draw a falling line."
    )
    yield spoiled(counting(2), 3, drawing.listener(1, 1), "irrelevant")
    yield spoiled(
        tune("It climbs"), 0, drawing.contour(_TUNES["It climbs"], is_ticked=True), "gives-key-away", "No tick."
    )
    yield spoiled(ears("Both ears", 0.5), 3, drawing.listener(0, 1), "fits-another", "It should have no sound waves.")
    yield tune("It dips and comes back")
    yield spoiled(counting(3), 1, drawing.notes(3, side=240), "fits-another", "It repeats the three notes.")


def open_image_study(benchmark: Benchmark, questions: Mapping[str, DemoQuestion], visitor: str) -> Study:
    study = studies.create_study(COMMAND, benchmark, studies.StudyPlan(studies.free_name("demo-images"), "image", 2))
    units = study.units.count()
    for name, turns in (("Simulated 1", units), ("Simulated 2", units - _ITEMS_LEFT_FOR_THE_VISITOR)):
        simulate(study, name, partial(_respond, questions), turns)
    people.invite(COMMAND, benchmark, [visitor], Role.ANNOTATOR, study)
    return study


def _respond(questions: Mapping[str, DemoQuestion], assignment: Assignment, turn: int) -> Submission:
    """Leave a note where the fault has one, and otherwise upload the right drawing."""
    actor, marks = Actor(people=(assignment.enrolment.person,)), []
    for position, picture in enumerate(questions[assignment.unit.item.source_id].pictures):
        mark: dict[str, Any] = {"image": position, "reasons": [picture.fault]}
        if picture.note:
            marks.append(mark | {"note": f"(Simulated) {picture.note}"})
        elif picture.fault:
            sent = attachments.attach(actor, assignment.pk, SimpleUploadedFile("mended.png", picture.mended))
            marks.append(mark | {"replacement": sent.asset_id})
    return Submission({"marks": marks}, seconds=4 + turn % 3 + 8 * len(marks))
