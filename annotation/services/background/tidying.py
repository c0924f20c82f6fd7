"""Clear away what is left over. Any number of processes may do so at once."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.models import Enrolment, Heartbeat, Job, Release
from annotation.services import drafts, uploads
from annotation.services.deletion import leftovers
from annotation.services.quality.recounting import finish_recounts


def tidy_up() -> None:
    now = timezone.now()
    Heartbeat.objects.filter(alive_until__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    Release.objects.filter(number=None, job__state=Job.State.FAILED).delete()
    drafts.discard()
    finish_recounts(Enrolment.objects.all())
    # Last, since the store may be away.
    uploads.clear_away_old()
    leftovers.clear_away(seconds=10)
