"""Django's command that empties every table, as tests do. The log's triggers would stop it."""

from typing import Any

from django.core.management.commands import flush

from annotation.services.backups.log_guard import log_unguarded


class Command(flush.Command):
    def handle(self, **options: Any) -> None:
        with log_unguarded():
            super().handle(**options)
