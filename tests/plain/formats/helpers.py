"""Write items with given keys, and read their keys back."""

from tests.support.layouts import as_lines


def keys(data):
    return [item.content.key_position for item in data.items]


def keyed(options, *answers):
    return as_lines([{"question": "?", "options": options, "answer": answer} for answer in answers])
