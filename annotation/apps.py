from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate

_SORTED_BY_LOCALE = """
SELECT table_name, column_name, data_type || COALESCE('(' || character_maximum_length || ')', '')
FROM information_schema.columns
WHERE table_schema = current_schema() AND starts_with(table_name, 'annotation_')
    AND data_type IN ('text', 'character varying') AND collation_name IS NULL AND NOT 'B' < 'a'
"""


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        post_migrate.connect(sort_by_code_point, sender=self)


def sort_by_code_point(**_: Any) -> None:
    """Give the collation C to each text column that lacks it. This runs after every migration.

    PostgreSQL then sorts text as SQLite does. Otherwise the order of names in a report would depend on its locale.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_SORTED_BY_LOCALE)
            for table, column, kind in cursor.fetchall():
                cursor.execute(f'ALTER TABLE "{table}" ALTER "{column}" TYPE {kind} COLLATE "C"')
