"""The demo, which takes many seconds to make, copied from the one that is made for the whole run."""

import json
import shutil
from contextlib import closing

from django.apps import apps
from django.core.files.storage import storages
from django.db import transaction

from annotation.models import Study
from annotation.services.operations.backups import tables
from tests.support.installation import demo_home, read_only


def copy_demo():
    """Put the demo's rows and files into this test's empty database and its store, and return its first study."""
    models = tables.tables_of(apps.get_app_config("annotation"))
    with closing(read_only(demo_home())) as source, transaction.atomic():
        for table, model in models.items():
            rows = source.execute(f'SELECT * FROM "{table}" ORDER BY rowid')
            lines = [json.loads(line) for batch in tables.as_lines(rows) for line in batch]
            tables.load(model, [name for name, *_ in rows.description], lines)
        tables.go_on_from(dict(source.execute("SELECT name, seq FROM sqlite_sequence")), models)
    shutil.copytree(demo_home() / "media", storages["default"].location, dirs_exist_ok=True)
    return Study.objects.earliest("pk")
