"""Layouts of models' outputs. Each module declares one, as LAYOUT."""

from functools import cache

from annotation.domain.errors import Refusal
from annotation.domain.plugins import declared_in
from annotation.formats.outputs.base import OutputLayout


@cache
def all_layouts() -> dict[str, OutputLayout]:
    """Return the layouts by name, in the order in which they are tried: a plain table comes last."""
    layouts = sorted(declared_in(__name__, "LAYOUT"), key=lambda layout: layout.is_last_resort)
    return {layout.name: layout for layout in layouts}


def layout_named(name: str) -> OutputLayout:
    if name not in all_layouts():
        raise Refusal(f"There is no layout {name!r}. Choose from: {', '.join(all_layouts())}.", field="layout")
    return all_layouts()[name]
