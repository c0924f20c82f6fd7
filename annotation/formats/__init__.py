"""Benchmark layouts. Each module declares one, as FORMAT."""

from functools import cache

from annotation.domain.errors import Refusal
from annotation.domain.plugins import declared_in
from annotation.formats.base import Format


@cache
def all_formats() -> dict[str, Format]:
    return {layout.name: layout for layout in declared_in(__name__, "FORMAT")}


def format_named(name: str) -> Format:
    if name not in all_formats():
        raise Refusal(f"There is no format {name!r}. Choose from: {', '.join(all_formats())}.", field="format")
    return all_formats()[name]
