"""Numbers written as words, in the languages that have a table here."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

TEEN = -10
"""Stands for a word that adds ten to the digit before it, as Malay's "belas" does."""


def _table(counting: str, **others: int) -> dict[str, int]:
    """Map words to numbers. `counting` has the words for 0, 1, 2 and so on, with / between spellings."""
    return {word: n for n, words in enumerate(counting.split()) for word in words.split("/") if word != "-"} | others


def _tens(words: str) -> dict[str, int]:
    return {word: 20 + 10 * n for word, n in _table(words).items()}


@dataclass(frozen=True)
class NumberWords:
    cardinals: Mapping[str, int]
    hints: Mapping[str, int]
    """Beginnings of words that may stand for a number: ordinals, "twice", "trio". They never prove a difference."""
    scales: Mapping[str, int] = field(default_factory=dict)
    """Words that multiply what precedes them."""
    joiner: str = r"[ -]"
    before: str = r"\b"
    after: str = r"\b"
    hint_before: str = r"\b"
    units_first: bool = False

    @cached_property
    def _word(self) -> re.Pattern[str]:
        return re.compile(_any_of({**self.cardinals, **self.scales}))

    @cached_property
    def _run(self) -> re.Pattern[str]:
        word = self._word.pattern
        return re.compile(f"{self.before}({word}(?:(?:{self.joiner}){word}){{0,12}}){self.after}")

    @cached_property
    def _hint(self) -> re.Pattern[str]:
        return re.compile(f"{self.hint_before}({_any_of(self.hints)})")

    def hinted(self, text: str) -> Iterator[tuple[int, int, int]]:
        for found in self._hint.finditer(text):
            yield self.hints[found[1]], *found.span(1)

    def spelled(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Yield the value, start and end of each number that is written in words in a folded text."""
        for run in self._run.finditer(text):
            total = group = last = 0
            start = end = run.start(1)
            for found in self._word.finditer(text, *run.span(1)):
                scale = self.scales.get(found[0], 0)
                if scale == TEEN:
                    group, last = group + 10, 0
                elif scale >= 1000 and total < scale:
                    total, group, last = ((total + group) or 1) * scale, 0, 0
                elif scale:
                    group, last = group - last + (last or 1) * scale, 0
                else:
                    value = self.cardinals[found[0]]
                    if end > start and not self._continues(total + group, value):
                        yield total + group, start, end
                        total, group, start = 0, 0, found.start()
                    group, last = group + value, value
                end = found.end()
            yield total + group, start, end

    def _continues(self, so_far: int, value: int) -> bool:
        if self.units_first and 0 < so_far % 100 < 10 and value in range(20, 100, 10):
            return True
        return so_far > 0 and so_far % (10 if value < 10 else 100 if value < 100 else 1000) == 0


def _any_of(words: Mapping[str, int]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


_ENGLISH = NumberWords(
    _table(
        "zero one/once two/twice three/thrice four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen"
    )
    | _tens("twenty thirty forty fifty sixty seventy eighty ninety"),
    _table(
        "no/never first/single/solo/mono/jan second/both/pair/couple/double/duo/duet/half/bi/feb/stereo "
        "third/tri/mar fourth/quart/quad/apr fifth/quint/penta/may sixth/sext/jun seventh/jul eighth/octa/aug "
        "ninth/sep tenth/decade/oct eleventh/nov twelfth/dozen/dec thirteenth fourteenth fifteenth sixteenth "
        "seventeenth eighteenth nineteenth",
        century=100,
    )
    | _tens("twentie thirtie fortie fiftie sixtie seventie eightie ninetie"),
    {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9},
    joiner=r"[ -]|(?<=hundred) and |(?<=thousand) and ",
)
_GERMAN_CARDINALS = _table(
    "null eins/ein/eine/einen/einem/einer zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn "
    "fünfzehn sechzehn siebzehn achtzehn neunzehn"
) | _tens("zwanzig dreissig vierzig fünfzig sechzig siebzig achtzig neunzig")
_GERMAN = NumberWords(
    _GERMAN_CARDINALS,
    _GERMAN_CARDINALS
    | _table("kein/nie erst beide/doppel/sekund/halb dritt/terz quart quint sext siebt/sept okta non"),
    {"hundert": 100, "tausend": 1000, "million": 10**6, "millionen": 10**6, "milliarde": 10**9, "milliarden": 10**9}
    | {"mio": 10**6, "mrd": 10**9},
    joiner="und| (?=milli)|",
    after=r"(?:mal|fach)?\b",
    hint_before="",
    units_first=True,
)
_SPANISH = NumberWords(
    _table(
        "cero uno/un/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis "
        "diecisiete dieciocho diecinueve veinte veintiuno/veintiún/veintiuna veintidós veintitrés veinticuatro "
        "veinticinco veintiséis veintisiete veintiocho veintinueve",
        cien=100,
        ciento=100,
        quinientos=500,
        setecientos=700,
        novecientos=900,
    )
    | _tens("veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa"),
    _table(
        "ning/nunca primer segund/amb/dobl/par terc/tri cuart quint sext séptim octav noven "
        "décim undécim duodécim/docen"
    ),
    {"cientos": 100, "mil": 1000, "millón": 10**6, "millones": 10**6},
    joiner="(?<=nta) y | |(?=cientos)",
)
_MALAY_CARDINALS = _table(
    "sifar/kosong/nol satu/sekali dua tiga empat lima enam tujuh lapan/delapan sembilan sepuluh sebelas",
    seratus=100,
)
_MALAY = NumberWords(
    _MALAY_CARDINALS,
    _MALAY_CARDINALS | {"pertama": 1, "se": 1, "tiada": 0, "pasang": 2, "suku": 4},
    {"belas": TEEN, "puluh": 10, "ratus": 100, "ribu": 1000, "seribu": 1000, "juta": 10**6, "sejuta": 10**6},
    before=r"\b(?:ke)?",
    hint_before=r"\b(?:ke|ber|per|se)?",
)
_ARABIC = NumberWords(
    _table(
        "صفر واحد/واحدة/أحد/إحدى اثنان/اثنين/اثنتان/اثنتين/اثنا/اثني/اثنتا/اثنتي/مرتان/مرتين ثلاث/ثلاثة أربع/أربعة "
        "خمس/خمسة ست/ستة سبع/سبعة ثمان/ثماني/ثمانية تسع/تسعة"
    )
    | _tens("عشرون/عشرين ثلاثون/ثلاثين أربعون/أربعين خمسون/خمسين ستون/ستين سبعون/سبعين ثمانون/ثمانين تسعون/تسعين")
    | {"مئتان": 200, "مئتين": 200, "مائتان": 200, "مائتين": 200, "ألفان": 2000, "ألفين": 2000},
    _table("- أول ثان/ثنائ/ان/ين ثالث/ثلاث رابع/ربع/رباع خامس/خماس سادس سابع/سباع ثامن تاسع عاشر")
    | _tens("عشرين ثلاثين أربعين خمسين ستين سبعين ثمانين تسعين"),
    {"عشر": TEEN, "عشرة": TEEN, "مئة": 100, "مائة": 100, "ألف": 1000, "آلاف": 1000, "مليون": 10**6, "ملايين": 10**6},
    joiner=" و?|(?=م)",
    before=r"\b[وبل]?(?:ال)?",
    hint_before="",
    units_first=True,
)
HAN_DIGITS = _table("零/〇 一 二/两/兩 三 四 五 六 七 八 九")
HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_HAN = NumberWords(
    HAN_DIGITS | {"ゼロ": 0, "ひとつ": 1, "ひとり": 1, "ふたつ": 2, "ふたり": 2, "みっつ": 3, "よっつ": 4},
    _table(
        "无/無/没/沒/なし 首/初/单/單/単/ワン 双/雙/俩/倆/両/半/ツー/セカンド 仨/スリー/サード "
        "フォー ファイブ/フィフス シックス セブン エイト ナイン テン"
    ),
    HAN_SCALES,
    joiner="",
    before="",
    after="",
    hint_before="",
)

NUMBER_WORDS = {
    "en": _ENGLISH,
    "de": _GERMAN,
    "es": _SPANISH,
    "ms": _MALAY,
    "id": _MALAY,
    "ar": _ARABIC,
    "zh": _HAN,
    "yue": _HAN,
    "ja": _HAN,
}
