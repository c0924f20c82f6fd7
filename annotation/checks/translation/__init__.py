"""Checks of a translation against its source. Each is marked @translation_check; `reading` holds what they share."""

from functools import cache

from annotation.checks.translation.reading.terms import glossary_marks
from annotation.domain.plugins import checks_in
from annotation.domain.translations import Pairing, Remark, TranslationCheck

__all__ = ["all_translation_checks", "glossary_marks", "run_translation_checks"]


@cache
def all_translation_checks() -> dict[str, TranslationCheck]:
    """Return the checks by id, blocking ones first."""
    checks = sorted(checks_in(__name__, TranslationCheck).values(), key=lambda check: not check.blocks_validation)
    return {check.id: check for check in checks}


def run_translation_checks(pairing: Pairing) -> list[tuple[TranslationCheck, list[Remark]]]:
    """Run every check, and return those that noticed something with their remarks, blocking ones first."""
    return [(check, remarks) for check in all_translation_checks().values() if (remarks := list(check.notice(pairing)))]
