from typing import Any

from django.http import QueryDict
from rest_framework.serializers import BooleanField, ListField

from annotation.api.serializers import Shape
from annotation.domain.errors import Refusal


def validated(shape: type[Shape], given: Any) -> dict[str, Any]:
    """Return the values of a query or a body, and refuse whatever would be passed over in silence.

    A mistyped `withhold_keys` would otherwise get an export with its keys.
    """
    fields = shape().fields
    # Django REST framework reads `format` itself.
    if isinstance(given, dict) and (unknown := [name for name in given if name not in (*fields, "format")]):
        raise Refusal(f"{unknown[0][:60]!r} is not a parameter of this request. Choose from: {', '.join(fields)}.")
    if isinstance(given, QueryDict):
        switches = (name for name, field in fields.items() if isinstance(field, BooleanField))
        if bare := next((name for name in switches if given.get(name) == ""), None):
            raise Refusal(f"{bare}: it has no value. Write {bare}=1 or {bare}=0.", field=bare)
        lists = {name for name, field in fields.items() if isinstance(field, ListField)}
        # A form sends the fields that were left empty too.
        filled = {name: kept for name, values in given.lists() if (kept := [value for value in values if value])}
        if twice := [name for name, values in filled.items() if name not in lists and len(set(values)) > 1]:
            raise Refusal(f"{twice[0]}: it was given twice, with different values. Give it once.", field=twice[0])
        given = {name: values if name in lists else values[0] for name, values in filled.items()}
    checked = shape(data=given)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)
