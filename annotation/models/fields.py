import json
from typing import Any

from django.db import models
from django.db.models.expressions import Col


class _QueriedAsJsonb(Col):
    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        sql, params = self.as_sql(compiler, connection)
        return f"{sql}::jsonb", params

    def select_format(self, compiler: Any, sql: str, params: Any) -> tuple[str, Any]:
        return sql.removesuffix("::jsonb"), params


class ExactJSONField(models.JSONField):
    """A JSON field stored as text, since PostgreSQL's jsonb reorders keys and respells numbers. Lookups still work."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_col(self, alias: str, output_field: Any = None) -> Col:
        return _QueriedAsJsonb(alias, self, output_field)

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        if value is None or hasattr(value, "as_sql"):
            return super().get_db_prep_save(value, connection)
        return json.dumps(value, allow_nan=False)


class Changeable(models.Model):
    class Meta:
        abstract = True

    def save_with(self, **values: Any) -> None:
        """Give these fields new values, and save only them."""
        for name, value in values.items():
            setattr(self, name, value)
        self.save(update_fields=list(values))
