"""Clear away what is left over. Any number of processes may do so at once."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.models import Enrolment, Heartbeat, Job, Release, Study
from annotation.services.drafts import discarding
from annotation.services.jobs import request_jobs, uploads
from annotation.services.rebuilding import queue_rebuilds
from annotation.services.storage import orphaned_files
from annotation.services.studies.planning.seat_backfill import backfill_seats
from annotation.services.studies.quality.recounting import finish_recounts


def tidy_up() -> None:
    now = timezone.now()
    Heartbeat.objects.filter(alive_until__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    Release.objects.filter(number=None, job__state__in=Job.ENDED_EARLY).delete()
    request_jobs.clear_away_old()
    queue_rebuilds()
    finish_recounts(Enrolment.objects.all())
    backfill_seats(Study.objects.all())
    discarding.clear_away(seconds=10)
    # Last, since the store may be away.
    uploads.clear_away_old()
    orphaned_files.clear_away(seconds=10)
