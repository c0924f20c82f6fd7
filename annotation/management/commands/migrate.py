"""Django's migrate command, with the same lock, copy and refusal as the upgrade that any command makes."""

from typing import Any

from django.core.management import CommandError
from django.core.management.commands import migrate

from annotation.domain.errors import Refusal
from annotation.management.migration_lock import migration_lock
from annotation.services.operations.backups import upgrading


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        if options["plan"] or options["check_unapplied"]:
            super().handle(*args, **options)
            return
        try:
            upgrading.require_supported_database()
            with migration_lock(), upgrading.guarded(lambda news: self.stderr.write(news, str)):
                super().handle(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
