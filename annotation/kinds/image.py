"""Review an item's illustrations: each is accepted unless it is marked. Blind, they are first matched to options."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from random import Random
from typing import Any

from annotation.domain.edits import Edit
from annotation.domain.errors import Refusal
from annotation.domain.illustrations import Illustration, illustrations_of, new_since
from annotation.domain.item import Aspect, Content, Media, Option, Turn
from annotation.domain.marks import MAX_NOTE_LENGTH, REASONS, ImageMark, marks_in
from annotation.domain.option_order import Ties
from annotation.domain.text import gettext_noop as _
from annotation.domain.text import require_storable
from annotation.files.media_paths import successor
from annotation.kinds import image_figures
from annotation.kinds.answers import AnswerColumns, Response
from annotation.kinds.base import MAX_ATTACHMENT_BYTES, Figures, Kind, Listing, Protocol, Screen, View
from annotation.kinds.choosing import read_position
from annotation.kinds.known_answers import Known, KnownField
from annotation.kinds.settings import LISTEN_FREELY, WAVEFORM, Setting
from annotation.kinds.verdicts import read_reasons
from annotation.stats.ratings import Scale


def _nothing_to_match(settings: Mapping[str, str], content: Content, ties: Ties) -> str:
    is_idle = settings["blind"] == "yes" and not _told_apart(content)
    return "no item has images on two different options" if is_idle else ""


BLIND = Setting(
    "blind",
    "Blind matching",
    {"no": "Show each image under its text", "yes": "First match the images to the options"},
    "With matching, reviewers first guess which option each image shows. This measures how clear the images are.",
    _nothing_to_match,
    {"yes": "In the first round, they began by matching the images to the options without their texts."},
)

INSTRUCTIONS = _("""\
Each image should show the option above it, so that someone who sees only the images can still answer.

- If every image is good, press **Enter**.
- Otherwise, press the number of a bad image, and choose what is wrong with it.
- You can drop or paste a replacement, or leave a note for the person who will make a new image.
""")
BLIND_INSTRUCTIONS = _("""\
First you see an item's images without their texts. Choose the option that each image shows, then confirm. You \
cannot change these choices afterwards.

Then you see each image under its option. An item that comes back with new images starts at this step.

- If every image is good, press **Enter**.
- Otherwise, press the number of a bad image, and choose what is wrong with it.
- You can drop or paste a replacement, or leave a note for the person who will make a new image.
""")


class ImageReview(Kind):
    name = "image"
    title = _("Image review")
    summary = "Checks the images that illustrate options. Reviewers accept them, or mark and replace the bad ones."
    procedure = "Reviewers saw each image under its option's text, and accepted, marked or replaced it."
    accuracy_title = "Accuracy in matching images to their options"
    aspect = Aspect.ILLUSTRATIONS
    settings = (BLIND, LISTEN_FREELY, WAVEFORM)
    default_instructions = INSTRUCTIONS
    default_answers = 1
    objections = {"marked": "A reviewer marked an image as faulty", "proposal": "A reviewer proposed another image"}
    right_answer = "A review is right if it marks the faulty image and no other, or marks none where all are sound."
    is_blind = False
    takes_answers = False
    takes_attachments = True
    # Its figures load whole answers, with their items.
    report_seconds_per_answer = 500e-6
    workflow_class = "annotation.services.images.workflow.ImageWorkflow"
    planner_class = "annotation.services.studies.outlook.planners.ImagePlanner"
    max_attachment_bytes = MAX_ATTACHMENT_BYTES
    reasons = REASONS
    keyed_reasons = [(*reason, key) for reason, key in zip(REASONS.items(), "xbmogh", strict=True)]

    def instructions_for(self, settings: Mapping[str, str]) -> str:
        return BLIND_INSTRUCTIONS if settings[BLIND.name] == "yes" else INSTRUCTIONS

    def order_options(
        self, instance: str, content: Content, ties: Ties, protocol: Protocol, random: Random
    ) -> list[str]:
        order = super().order_options(instance, content, ties, protocol, random)
        # With no option pinned, as "none of the above" is elsewhere: its place would say which image is its own.
        return random.sample(order, len(order)) if protocol.settings[BLIND.name] == "yes" else order

    def screen(self, view: View) -> Screen:
        """Show one part for each image, then the remaining options. Images keep their order, and so their URLs."""
        content, images, labels = view.content, _images(view), _to_match(view)
        if labels and view.step == 0:
            bare = [Turn("", (image.media,)) for image in images]
            return Screen(content.turns, bare, 2, details={"images": len(images), "labels": [o.text for o in labels]})
        captioned = [Turn(image.option.text, (image.media,)) for image in images]
        others = [Turn(o.text, o.substance) for o in content.options if o.substance or (o.text and not o.media)]
        details: dict[str, Any] = {"images": len(images)}
        for name, spots in (("new", new_since(view.earlier, content)), ("sent_back", view.sent_back)):
            details |= {name: [n for n, image in enumerate(images) if image.spot in spots]} if spots else {}
        if labels:
            matched = (content.option(view.locked["matches"][image.spot]) for image in images)
            details["matched"] = [option.text for option in matched]
        return Screen(content.turns, captioned + others, 2 if labels else 1, details=details)

    def read_step(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        images, options, given = _images(view), [option.id for option in _to_match(view)], body.get("matches")
        if not isinstance(given, list) or len(given) != len(images):
            raise Refusal(
                f"'matches' must give a label's position for each of the {len(images)} images.", field="matches"
            )
        chosen = (options[read_position(each, options, "matches")] for each in given)
        return {"matches": {image.spot: option for image, option in zip(images, chosen, strict=True)}}

    def read_answer(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        images, given = _images(view), body.get("marks")
        if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
            raise Refusal("'marks' must be a list of objects. An empty one accepts every image.", field="marks")
        form, marks = {}, {}
        for each in given:
            position = read_position(each.get("image"), [image.spot for image in images], "image")
            if position in form:
                raise Refusal(f"'marks' names image {position} twice.", field="marks")
            mark, attachment = _read_mark(each, images[position], view), each.get("replacement")
            form[position] = {"image": position, "reasons": mark.reasons, "note": mark.note, "replacement": attachment}
            marks[images[position].spot] = asdict(mark)
        new = sorted(new_since(view.earlier, view.content))
        return {**view.locked, "form": {"marks": [form[n] for n in sorted(form)]}, "marks": marks, "new": new}

    def proposal(self, data: Mapping[str, Any]) -> Edit | None:
        replacements = {spot: mark.replacement for spot, mark in marks_in(data).items() if mark.replacement}
        return Edit(illustrations=replacements) if replacements else None

    def known_fields(self, content: Content, protocol: Protocol) -> Sequence[KnownField]:
        """Ask which image is faulty. Each is named by its option, since reviewers may see them in another order."""
        images = {}
        for image in illustrations_of(content):
            own = image.option.illustrations
            number = f" ({own.index(image.media) + 1})" * (len(own) > 1)
            images[image.spot] = image.option.text + number
        return [KnownField("faulty", _("The faulty image"), {"none": _("None of the images"), **images})]

    def matches_known(self, data: Mapping[str, Any], known: Known) -> bool:
        return bool(data["marks"].keys() == {known["faulty"]} - {"none"})

    def objects(self, data: Mapping[str, Any]) -> bool:
        return bool(data["marks"])

    def objection(self, responses: Sequence[Response]) -> str | None:
        """Object if any image is marked, except by a mark whose replacement has been applied."""
        standing = [m for r in responses for m in marks_in(r.data).values() if not (m.replacement and r.applied)]
        if not standing:
            return None
        return "proposal" if all(mark.replacement for mark in standing) else "marked"

    def scales(self, answers: AnswerColumns) -> list[Scale]:
        return image_figures.scales(answers.responses())

    def figures(self, answers: AnswerColumns) -> Figures:
        return image_figures.figures(answers.responses(), _rounds(answers))

    def breakdown(self, answers: AnswerColumns) -> Figures:
        return image_figures.breakdown(answers.responses(), _rounds(answers))

    def listings(self, answers: AnswerColumns, protocol: Protocol) -> dict[str, Listing]:
        return image_figures.listings(answers.responses())


def _rounds(answers: AnswerColumns) -> dict[int, int]:
    return dict(zip(answers.unit.tolist(), answers.round.tolist(), strict=True))


def _images(view: View) -> list[Illustration]:
    return illustrations_of(view.content, view.order)


def _to_match(view: View) -> list[Option]:
    """Return the options to match the images to. There are none if all are alike, or the item was reviewed before."""
    is_blind = view.protocol.settings[BLIND.name] == "yes" and view.earlier is None
    return _told_apart(view.content) if is_blind else []


def _told_apart(content: Content) -> list[Option]:
    """Return the options that have images, unless they all say the same."""
    pictured = [option for option in content.options if option.illustrations]
    return pictured if len({option.meaning for option in pictured}) > 1 else []


def _read_mark(given: Mapping[str, Any], image: Illustration, view: View) -> ImageMark:
    reasons, note = read_reasons(given.get("reasons"), REASONS, "A mark"), given.get("note", "")
    if not isinstance(note, str) or len(note) > MAX_NOTE_LENGTH:
        raise Refusal(f"A mark's 'note' must be a text of at most {MAX_NOTE_LENGTH:,} characters.", field="note")
    note = require_storable(note, "The note", "note").strip()
    return ImageMark(reasons, note, _replacement(given.get("replacement"), image, view))


def _replacement(attachment: object, image: Illustration, view: View) -> Media | None:
    if attachment is None:
        return None
    if not isinstance(attachment, str) or attachment not in view.attachments:
        raise Refusal("A 'replacement' must be an attachment of this slot. Upload it again.", field="replacement")
    if attachment == image.media.asset or (attachment, image.media.asset) in view.copies:
        raise Refusal(
            _("Your replacement is the same as the image that it should replace. Discard it, or choose another file."),
            field="replacement",
        )
    return successor(image.media, attachment, view.attachments[attachment], is_image=True)


KIND = ImageReview()
