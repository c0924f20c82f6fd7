"""Fields inside a record's objects, as columns with dotted names: `qa.question`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from annotation.domain.text import letter

# An object with only these fields is one value: a media file, or a parquet cell of a type that JSON lacks.
_ONE_VALUE = {"bytes", "path", "array", "sampling_rate", "sha256", "embedded", "arrow"}
_MAX_FIELDS = 50


def objects_in(rows: Sequence[Mapping[str, Any]], wanted: Collection[str], whole: Collection[str]) -> list[str]:
    """List the objects to take apart, outer ones first: those that hold several values, or a wanted column."""
    found: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        for name, value in row.items():
            if type(value) is dict:
                found.setdefault(name, []).append(value)
    objects = []
    for name, values in found.items():
        fields = {field for value in values for field in value}
        is_lettered = {field.upper() for field in fields} == set(map(letter, range(len(fields))))
        is_one_value = fields <= _ONE_VALUE or "bytes" in fields or is_lettered or len(fields) > _MAX_FIELDS
        if any(each.startswith(f"{name}.") for each in wanted) or not (is_one_value or name in whole):
            inner = [{f"{name}.{field}": each for field, each in value.items()} for value in values]
            objects += [name, *objects_in(inner, wanted, whole)]
    return objects


def flattened(record: Mapping[str, Any], objects: Collection[str]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if name in objects and isinstance(value, dict):
            flat |= flattened({f"{name}.{field}": each for field, each in value.items()}, objects)
        else:
            flat[name] = value
    return flat


def nested_again(changes: Mapping[str, Any], record: Mapping[str, Any], objects: Sequence[str]) -> dict[str, Any]:
    """Turn changes of dotted columns into changes of the record's own fields."""
    remaining = dict(changes)
    for number, name in reversed(list(enumerate(objects))):
        inside = [column for column in remaining if column.startswith(f"{name}.") and column not in record]
        if inside:
            old = flattened(record, objects[:number]).get(name)
            new = {column.removeprefix(f"{name}."): remaining.pop(column) for column in inside}
            remaining[name] = (old if isinstance(old, dict) else {}) | new
    return remaining
