"""Django's flush command, which tests use to empty every table, with the log's protective triggers turned off."""

from typing import Any

from django.core.management.commands import flush

from annotation.services.operations.backups.log_guard import log_unguarded


class Command(flush.Command):
    def handle(self, **options: Any) -> None:
        with log_unguarded():
            super().handle(**options)
