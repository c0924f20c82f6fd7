"""Clear away what is left over. Any number of processes may do so at once."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.models import Enrolment, Heartbeat, Job, Release, Study
from annotation.services import uploads
from annotation.services.deletion import discarding, leftovers
from annotation.services.planning.catching_up import backfill_seats
from annotation.services.quality.recounting import finish_recounts


def tidy_up() -> None:
    now = timezone.now()
    Heartbeat.objects.filter(alive_until__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    Release.objects.filter(number=None, job__state=Job.State.FAILED).delete()
    finish_recounts(Enrolment.objects.all())
    backfill_seats(Study.objects.all())
    discarding.clear_away(seconds=10)
    # Last, since the store may be away.
    uploads.clear_away_old()
    leftovers.clear_away(seconds=10)
