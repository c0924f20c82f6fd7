"""Django's database sessions, read by a prepared query, since every answer from a browser needs one."""

from datetime import datetime
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotation.domain.text import unstorable
from annotation.models.prepared import prepared


class SessionStore(db.SessionStore):
    def __init__(self, session_key: str | None = None) -> None:
        super().__init__(None if unstorable(session_key or "") else session_key)

    def load(self) -> dict[str, Any]:
        for session in _live_session(self.session_key or "", timezone.now()):
            return self.decode(session.session_data)
        # Django looks once more, and then forgets the key, so that nobody can choose their own.
        return super().load()


@prepared
def _live_session(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)
