"""Decide which key marks an earlier answer, once its item has been revised."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from annotation.domain.item import Content


def with_corrected_key(shown: Content, offered: Collection[str], later: Sequence[Content]) -> Content:
    """Return the item as it was shown, with the key that its later revisions give to that same question.

    It has no key where an answer cannot be marked fairly. That is so if the key moved when or after the question was
    changed, since the old key may have been right for the old question, or if the right option was not on offer.
    """
    alike = [shown, *(each for each in later if each.fingerprint() == shown.fingerprint())][-1]
    key = alike.key_option
    if key is None or (later and not _have_one_key(alike, later[-1])):
        return replace(shown, key=None)
    candidates = (option.id for option in shown.options if option.id in offered and option.meaning == key.meaning)
    return replace(shown, key=next(candidates, None))


def _have_one_key(before: Content, after: Content) -> bool:
    old, new = before.key_option, after.key_option
    if old is None or new is None:
        return False
    is_reworded = old.id == new.id and all(option.meaning != new.meaning for option in before.options)
    return old.meaning == new.meaning or is_reworded
