import re
from functools import lru_cache

from annotation.domain.errors import Refusal

_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}")
_RIGHT_TO_LEFT = {"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa", "Yezi"}


def clean_language(code: str) -> str:
    """Return a BCP 47 tag in its usual spelling, or refuse it: `zh_hans` gives `zh-Hans`."""
    tag = code.strip().replace("_", "-")
    if not _TAG.fullmatch(tag):
        raise Refusal(f"{code!r} is not a language code. Use one such as en, de or zh-Hans.", field="language")
    language, *rest = tag.split("-")
    return "-".join([language.lower(), *(part.title() if len(part) == 4 else part.upper() for part in rest)])


@lru_cache(maxsize=256)
def language_name(code: str) -> str:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(code, sep="-").english_name or code
    except (UnknownLocaleError, ValueError):
        return code


@lru_cache(maxsize=256)
def direction_of(code: str) -> str:
    """Return a language's HTML `dir`. A browser's guess reverses an Arabic sentence that starts with a Latin word."""
    from babel.core import get_global

    language, *rest = code.split("-")
    likely = get_global("likely_subtags").get(language, "").split("_")
    script = next((part for part in [*rest, *likely] if len(part) == 4), "")
    return "rtl" if script in _RIGHT_TO_LEFT else "auto"
