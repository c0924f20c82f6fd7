"""Upgrade rows that a test has left as release 0.1.0 stored them."""

from importlib import import_module

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from annotation.models import Benchmark

MIGRATION = "0005_corrected_rows"


def upgrade():
    apps = MigrationLoader(connection).project_state().apps
    for operation in import_module(f"annotation.migrations.{MIGRATION}").Migration.operations:
        operation.code(apps, None)
    Benchmark.objects.update(derived_versions={})
