"""What models cannot say: that the log only grows, and that PostgreSQL sorts text as SQLite does."""

from typing import Any

from django.db import migrations

LOG, REFUSAL = "annotation_logentry", "The log is append-only"
FIXED = '"id", "at", "action", "by", "by_person", "benchmark_number", "benchmark", "study", "item", "person", "what"'
IS_ERASURE = f"""NEW.reason LIKE '%Erased %' AND EXISTS (
    SELECT 1 FROM {LOG} later
    WHERE later.benchmark_number = OLD.benchmark_number AND later.id > OLD.id AND later.action = 'erasure'
)"""
_ABORT = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
GUARDS = {
    # A later migration that rebuilds the table on SQLite loses these, and must make them again.
    "sqlite": [
        f"CREATE TRIGGER log_no_delete BEFORE DELETE ON {LOG} {_ABORT}",
        f"CREATE TRIGGER log_no_update BEFORE UPDATE OF {FIXED} ON {LOG} {_ABORT}",
        f"CREATE TRIGGER log_no_rewording BEFORE UPDATE OF reason ON {LOG} WHEN NOT ({IS_ERASURE}) {_ABORT}",
        # INSERT OR REPLACE deletes without firing a delete trigger.
        f"CREATE TRIGGER log_no_replace BEFORE INSERT ON {LOG} WHEN NEW.id IN (SELECT id FROM {LOG}) {_ABORT}",
    ],
    "postgresql": [
        f"""CREATE OR REPLACE FUNCTION earmark_guard_log() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF TG_NAME = 'log_no_rewording' THEN
                IF {IS_ERASURE} THEN RETURN NEW; END IF;
            END IF;
            RAISE EXCEPTION '{REFUSAL}' USING ERRCODE = 'integrity_constraint_violation';
        END $$""",
        f"CREATE TRIGGER log_no_change BEFORE DELETE OR TRUNCATE OR UPDATE OF {FIXED} ON {LOG} EXECUTE FUNCTION earmark_guard_log()",
        f"CREATE TRIGGER log_no_rewording BEFORE UPDATE OF reason ON {LOG} FOR EACH ROW EXECUTE FUNCTION earmark_guard_log()",
    ],
}


def guard_log(apps: Any, editor: Any) -> None:
    for statement in GUARDS[editor.connection.vendor]:
        editor.execute(statement, None)


def sort_by_code_point(apps: Any, editor: Any) -> None:
    """Otherwise the order of names in a report would depend on the server's locale."""
    if editor.connection.vendor != "postgresql":
        return
    with editor.connection.cursor() as cursor:
        cursor.execute("SELECT 'B' < 'a'")
        if cursor.fetchone()[0]:
            return
    for model in apps.get_app_config("annotation").get_models(include_auto_created=True):
        types = {field.column: field.db_type(editor.connection) for field in model._meta.local_fields}
        texts = {column: kind for column, kind in types.items() if kind.startswith(("text", "varchar"))}
        if changes := [f'ALTER "{column}" TYPE {kind} COLLATE "C"' for column, kind in texts.items()]:
            editor.execute(f'ALTER TABLE "{model._meta.db_table}" {", ".join(changes)}', None)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [migrations.RunPython(sort_by_code_point), migrations.RunPython(guard_log)]
