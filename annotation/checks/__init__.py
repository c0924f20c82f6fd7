"""Automatic checks. Each module declares one, as CHECK."""

from functools import cache

from annotation.domain.findings import Check, Noticed, Subject
from annotation.domain.plugins import declared_in


@cache
def all_checks() -> dict[str, Check]:
    return {check.id: check for check in declared_in(__name__, "CHECK")}


def run_checks(subject: Subject) -> list[Noticed]:
    messages = ((check, " ".join(check.notice(subject))) for check in all_checks().values())
    return [Noticed(check, message) for check, message in messages if message]
