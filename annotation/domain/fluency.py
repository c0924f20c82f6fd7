"""The languages that a person has, each with "native", years of fluency, or None where that was not stated."""

import re
from collections.abc import Iterable, Mapping

from annotation.domain.errors import Refusal
from annotation.domain.languages import clean_language, language_name
from annotation.domain.text import counted

NATIVE = "native"
Fluency = str | int | None


def read_languages(entries: Iterable[str]) -> dict[str, Fluency]:
    """Parse entries such as "de:native", "ms:7" or "ja". An entry may hold several, with commas between."""
    languages: dict[str, Fluency] = {}
    for entry in (each for joined in entries for each in joined.split(",") if each.strip()):
        code, _, level = (part.strip() for part in entry.partition(":"))
        if level and not re.fullmatch(r"native|[1-9][0-9]?", level.lower()):
            raise Refusal(
                f"After the colon in {entry.strip()!r} goes 'native' or the years of fluency, as in de:native or ms:7.",
                field="language",
            )
        code, fluency = clean_language(code), int(level) if level.isdecimal() else level.lower() or None
        if languages.setdefault(code, fluency) != fluency:
            message = f"{language_name(code)} was given twice, with different fluency. Give it once."
            raise Refusal(message, field="language")
    return languages


def spelled(languages: Mapping[str, Fluency]) -> str:
    """Write the languages in the form that `read_languages` reads."""
    return ", ".join(f"{code}:{level}" if level else code for code, level in sorted(languages.items()))


def own_code(languages: Mapping[str, Fluency], language: str) -> str | None:
    """Return the person's language that covers this one. de and de-CH cover each other; zh-Hans and zh-Hant do not."""
    related = (
        code for code in sorted(languages) if f"{code}-".startswith(f"{language}-") or language.startswith(f"{code}-")
    )
    return next(related, None)


def fluency_in_words(level: Fluency) -> str:
    if level is None:
        return "fluency not stated"
    return f"{counted(level, 'year')} of fluency" if isinstance(level, int) else NATIVE


def languages_in_words(languages: Mapping[str, Fluency]) -> str:
    return ", ".join(f"{language_name(code)} ({fluency_in_words(level)})" for code, level in sorted(languages.items()))
