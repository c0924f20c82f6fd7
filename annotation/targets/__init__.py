"""Layouts that evaluation tools load. Each module declares one, as TARGET."""

from functools import cache

from annotation.domain.plugins import declared_in
from annotation.targets.base import Target


@cache
def all_targets() -> dict[str, Target]:
    return {target.name: target for target in declared_in(__name__, "TARGET")}


def harnesses() -> list[Target]:
    """Return the targets whose bundles run a model and score it."""
    return [target for target in all_targets().values() if target.has_label_rule]
