"""The unit that follows a number, by its symbol or by its CLDR name in the language."""

import re
from functools import lru_cache

from annotation.checks.translation.reading.folding import fold
from annotation.checks.translation.reading.scripts import HANGUL, LATIN_LETTER, WITHOUT_SPACES, scripts_in

SECOND, MINUTE, HOUR = "duration-second", "duration-minute", "duration-hour"
_SYMBOLS = {
    "duration-millisecond": "ms msec",
    SECOND: "s sec secs 秒",
    MINUTE: "min mins 分",
    HOUR: "h hr hrs 時間",
    "duration-day": "",
    "duration-week": "",
    "duration-month": "",
    "duration-year": "",
    "frequency-hertz": "hz",
    "frequency-kilohertz": "khz",
    "frequency-megahertz": "mhz",
    "length-centimeter": "cm",
    "length-meter": "",
    "length-kilometer": "km",
    "length-mile": "",
    "length-foot": "ft",
    "mass-kilogram": "kg",
    "mass-pound": "lb lbs",
    "temperature-celsius": "°c",
    "temperature-fahrenheit": "°f",
    "concentr-percent": "% ٪",
}
_NOT_IN_CLDR = {
    "decibel": "db decibel decibels dezibel decibelios desibel 分贝 分貝 デシベル ديسيبل",
    "tempo": "bpm",
}
# Enough to meet each plural form.
_SAMPLES = (1, 2, 3, 5, 11, 100)


def unit_at(text: str, position: int, language: str) -> tuple[str, int]:
    """Return the unit that a folded text has at a position, if any, and where it ends."""
    pattern, units = _units(language)
    found = pattern.match(text, position)
    return (units[found[1]], found.end()) if found else ("", position)


@lru_cache(maxsize=256)
def _units(language: str) -> tuple[re.Pattern[str], dict[str, str]]:
    units = _names(language)
    units |= {symbol: unit for unit, symbols in (_SYMBOLS | _NOT_IN_CLDR).items() for symbol in symbols.split()}
    names = [
        re.escape(name) + ("" if scripts_in(name) & {*WITHOUT_SPACES, HANGUL} else f"(?![{LATIN_LETTER}])")
        for name in sorted(units, key=len, reverse=True)
    ]
    return re.compile(f"[ -]?({'|'.join(names)})(?!代)"), units


def _names(language: str) -> dict[str, str]:
    from babel import Locale, UnknownLocaleError
    from babel.units import format_unit

    try:
        locale = Locale.parse(language, sep="-")
    except (UnknownLocaleError, ValueError):
        return {}
    phrases = ((format_unit(n, unit, "long", locale=locale), unit) for unit in _SYMBOLS for n in _SAMPLES)
    names = {re.sub(r"\d+", "", fold(phrase).text).strip(): unit for phrase, unit in phrases}
    return {name: unit for name, unit in names.items() if len(name) > 1 or not name.isascii()}
