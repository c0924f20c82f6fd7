"""Images that an annotator uploads for their answer to name."""

from uuid import UUID

from django.core.files.uploadedfile import UploadedFile

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.text import gettext_noop as _
from annotation.kinds.base import MAX_ATTACHMENT_BYTES
from annotation.models import Asset, Assignment, Attachment, Role, Study
from annotation.services.accounts.access import Actor, require_known
from annotation.services.db.locks import lock_benchmark
from annotation.services.items import assets
from annotation.services.storage.store_lock import keeping_files
from annotation.services.studies.seats.loading import shown_assignment

MAX_PER_ASSIGNMENT = 50


def open_assignment(actor: Actor, assignment_id: UUID) -> Assignment:
    """Return the actor's own assignment, and refuse unless it can take one more attachment."""
    assignment = shown_assignment(actor, assignment_id)
    study = assignment.enrolment.study
    if not study.kind.takes_attachments:
        raise Refusal("This kind of study takes no attachments.")
    if study.state == Study.State.CLOSED:
        raise Refusal(_("This study is closed."))
    if assignment.attachments.count() >= MAX_PER_ASSIGNMENT:
        raise Refusal(
            _("You cannot upload more images for this item. Use one that you have uploaded, or write a note.")
        )
    return assignment


def require_small(size: int) -> None:
    if size > MAX_ATTACHMENT_BYTES:
        limit = MAX_ATTACHMENT_BYTES // 2**20
        raise Refusal(f"The file is larger than the limit of {limit} MB. Choose a smaller one.", field="file")


@keeping_files()
def attach(actor: Actor, assignment_id: UUID, file: UploadedFile[bytes]) -> Attachment:
    """Store an uploaded image for an assignment. Sending the same file again adds nothing."""
    assignment = open_assignment(actor, assignment_id)
    require_small(file.size or 0)
    upload = assets.keep_image(file, "The file")
    with lock_benchmark(assignment.enrolment.study.benchmark_id):
        return assignment.attachments.get_or_create(asset_id=upload.asset, suffix=upload.suffix)[0]


def copies_in(assignment: Assignment) -> set[tuple[str, str]]:
    """Pair each attachment with the item's images that it only repeats, as a copied and pasted image does."""
    looks = ("pk", "likeness", "width", "height")
    sent = list(Asset.objects.filter(pk__in=assignment.attachments.values("asset")).values_list(*looks))
    shown = Asset.objects.filter(pk__in=assignment.revision.content.assets()).values_list(*looks)
    return {(new[0], old[0]) for new in sent for old in shown if new[1] and new[1:] == old[1:]}


def attached(actor: Actor, assignment_id: UUID, sha256: str) -> Asset:
    """Return an attachment's asset, for the person who sent it or the benchmark's staff."""
    require_known(actor)
    rows = Attachment.objects.select_related("asset", "assignment__enrolment__person")
    if attachment := rows.filter(assignment=assignment_id, asset=sha256).first():
        sender = attachment.assignment.enrolment.person
        if sender in actor.people or actor.has_role(sender.benchmark_id, Role.ADJUDICATOR):
            return attachment.asset
    raise NotFound("There is no such file.")
