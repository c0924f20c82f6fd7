"""An adjudicator rules on an item's images, one by one: keep it, put another in its place, or send it back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.core.files.uploadedfile import UploadedFile

from annotation.domain.edits import Edit
from annotation.domain.errors import Refusal
from annotation.domain.facets import ILLUSTRATIONS
from annotation.domain.illustrations import Illustration, illustrations_of
from annotation.domain.item import Media
from annotation.domain.marks import ImageMark, marks_in
from annotation.domain.text import require_storable
from annotation.files.media_paths import successor
from annotation.models import Decision, Item, Role
from annotation.services.accounts.access import Actor, require_role
from annotation.services.images.image_states import ImageStanding, note_sent_back, standings_of
from annotation.services.items import assets, decisions, editing
from annotation.services.items.revisions import add_revision
from annotation.services.items.votes import Vote
from annotation.services.storage.store_lock import keeping_files


@dataclass(frozen=True)
class CandidateImage:
    """An image that could take the present one's place."""

    media: Media
    proposal: Vote | None
    """The review that proposed it. None for an image that was in place when the item was reviewed."""


@dataclass(frozen=True)
class ImageReviews:
    """All that was said of one image."""

    standing: ImageStanding
    verdicts: Sequence[tuple[Vote, ImageMark | None]]
    candidates: Sequence[CandidateImage]

    @property
    def marked(self) -> int:
        return sum(bool(mark) for _, mark in self.verdicts)

    @property
    def mismatches(self) -> list[tuple[Vote, str]]:
        """The reviews that took the image for another option when matching blind, each with that option's text."""
        image = self.standing.image
        matched = ((vote, vote.answer.data.get("matches", {}).get(image.spot)) for vote, _ in self.verdicts)
        options = ((vote, vote.content.option(chosen)) for vote, chosen in matched if chosen)
        return [(vote, option.text) for vote, option in options if option.meaning != image.option.meaning]


@dataclass(frozen=True)
class Orders:
    """What the adjudicator wants done with an item's images, by spot. An image that is not named is kept."""

    taken: Mapping[str, Media] = field(default_factory=dict)
    uploaded: Mapping[str, UploadedFile[bytes]] = field(default_factory=dict)
    sent_back: Mapping[str, str] = field(default_factory=dict)
    """The images to send back, each with a note, which may be empty."""


def cases_of(item: Item, votes: Sequence[Vote]) -> list[ImageReviews]:
    said = [
        (vote, image, marks_in(vote.answer.data).get(image.spot))
        for vote in votes
        if vote.answer.data
        for image in illustrations_of(vote.content)
    ]
    cases = []
    for standing in standings_of([item]):
        present, candidates = standing.image, {}
        here = [(vote, image, mark) for vote, image, mark in said if image.spot == present.spot]
        for vote, image, mark in here:
            candidates[image.media.asset] = CandidateImage(image.media, None)
            if mark and mark.replacement:
                candidates.setdefault(mark.replacement.asset, CandidateImage(mark.replacement, vote))
        verdicts = [(vote, mark) for vote, image, mark in here if image.identity == present.identity]
        cases.append(
            ImageReviews(standing, verdicts, [c for asset, c in candidates.items() if asset != present.media.asset])
        )
    return cases


@keeping_files()
def rule(actor: Actor, item: Item, verdict: decisions.DecisionRequest, orders: Orders) -> Decision | None:
    """Carry out the orders as a ruling. If no review has finished, only replacing images is an edit, not a decision."""
    require_role(actor, item.benchmark_id, Role.ADJUDICATOR)
    reason, before = editing.clean_reason(verdict.reason), item.current.content
    notes = {spot: require_storable(note, "The note").strip() for spot, note in orders.sent_back.items()}
    uploads = {
        i.spot: _uploaded(i, orders.uploaded[i.spot]) for i in illustrations_of(before) if i.spot in orders.uploaded
    }
    edit = Edit(illustrations={**orders.taken, **uploads})
    is_reviewed = decisions.can_be_accepted(item, ILLUSTRATIONS)
    if edit.illustrations and not notes and not is_reviewed:
        editing.edit_item(actor, item, verdict.base, edit, {}, reason)
        return None
    content = editing.edited(item, edit, {}) if edit.illustrations else before

    def change() -> str:
        wanted = [standing for standing in standings_of([item]) if standing.image.spot in notes]
        if content != before:
            if item.disputes.filter(decision=None, **ILLUSTRATIONS.fields).exists():
                # Should the disputed images come back, no older acceptance may carry them past the objection.
                item.acceptances.filter(covers=before.illustrations_hash(), **ILLUSTRATIONS.fields).delete()
            add_revision(actor, item, content, reason, in_image_review=is_reviewed)
        note_sent_back(item, item.current.content, wanted, notes)
        return item.current.illustrations_hash

    ruling = Decision.Ruling.SEND_BACK if notes else Decision.Ruling.EDIT if content != before else Decision.Ruling.KEEP
    return decisions.settle(actor, item, ILLUSTRATIONS, replace(verdict, ruling=ruling), change)


def _uploaded(image: Illustration, file: UploadedFile[bytes]) -> Media:
    upload = assets.keep_image(file, f"The file for image {image.label}")
    if upload.asset == image.media.asset:
        raise Refusal(f"The file for image {image.label} is the one that it already has. Choose another file.")
    return successor(image.media, upload.asset, upload.suffix, is_image=True)
