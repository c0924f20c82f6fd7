"""Django's database sessions, read by a prepared query, since every answer from a browser needs one."""

from datetime import datetime

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotation.domain.text import unstorable
from annotation.models.prepared import prepared


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        for session in [] if unstorable(key) else _live_session(key, timezone.now()):
            return session
        self._session_key = None
        return None


@prepared
def _live_session(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)
