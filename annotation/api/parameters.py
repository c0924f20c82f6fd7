from typing import Any

from django.http import QueryDict
from rest_framework.serializers import ListField

from annotation.api.serializers import Shape
from annotation.domain.errors import Refusal


def validated(shape: type[Shape], given: Any) -> dict[str, Any]:
    """Return the values of a query or a body. Two values for a field that takes one are refused."""
    if isinstance(given, QueryDict):
        lists = {name for name, field in shape().fields.items() if isinstance(field, ListField)}
        # A form sends the fields that were left empty too.
        filled = {name: kept for name, values in given.lists() if (kept := [value for value in values if value])}
        if twice := [name for name, values in filled.items() if name not in lists and len(set(values)) > 1]:
            raise Refusal(f"{twice[0]}: it was given twice, with different values. Give it once.", field=twice[0])
        given = {name: values if name in lists else values[0] for name, values in filled.items()}
    checked = shape(data=given)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)
