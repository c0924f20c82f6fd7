"""The number or musical note that an option stands for, which a key may give in place of the option's text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, lru_cache

from annotation.checks.translation.reading.folding import fold
from annotation.checks.translation.reading.number_words import NUMBER_WORDS
from annotation.domain.text import comparable

_DIGITS = re.compile(r"(?:(?<!\w)-)?\d{1,30}(?:\.\d{1,30})?")
_NOTE = re.compile(r"(?<![A-Za-z])[A-G](?:[#b♯♭]|[ -](?:sharp|flat))?(?![A-Za-z])")
_LANGUAGES = tuple({id(words): words for words in NUMBER_WORDS.values()}.values())
_MAX_TEXT_LENGTH = 200
# The words for small counts in widely used languages whose larger numbers Earmark cannot read. Model-written.
# A slash separates the spellings of one number.
_WORDS = {
    "bn": "শূন্য এক/একটি/একজন/একবার দুই/দুটি/দুজন/দুবার/দুইবার তিন/তিনটি/তিনজন/তিনবার চার/চারটি/চারজন/চারবার পাঁচ ছয় সাত আট নয় দশ",
    "cs": "nula jeden/jedna/jedno/jednou dva/dvě/dvakrát tři/třikrát čtyři/čtyřikrát pět šest sedm osm devět deset",
    "da": "nul en/et/én/ét to tre fire fem seks syv/sju otte/åtte ni ti elleve tolv",
    "el": "μηδέν ένα/ένας/μία δύο τρία/τρεις τέσσερα/τέσσερις πέντε έξι επτά οκτώ εννέα δέκα έντεκα δώδεκα",
    "fa": "صفر یک دو سه چهار پنج شش هفت هشت نه ده یازده دوازده",
    "fi": "nolla yksi/kerran kaksi/kahdesti kolme neljä viisi kuusi seitsemän kahdeksan yhdeksän kymmenen",
    "fil": "sero isa/isang dalawa/dalawang tatlo/tatlong apat lima/limang anim pito/pitong walo/walong siyam sampu",
    "fr": "zéro un/une deux trois quatre cinq six sept huit neuf dix onze douze",
    "gu": "શૂન્ય એક બે ત્રણ ચાર પાંચ છ સાત આઠ નવ દસ",
    "he": "אפס אחד/אחת שניים/שתיים/שני/שתי/פעמיים שלוש/שלושה ארבע/ארבעה חמש/חמישה שש/שישה שבע/שבעה שמונה תשע עשר",
    "hi": "शून्य एक दो/दोन तीन चार पाँच/पांच/पाच छह/छः/सहा सात आठ नौ/नऊ दस/दहा ग्यारह बारह",
    "hu": "nulla egy/egyszer kettő/két/kétszer három/háromszor négy/négyszer öt hat hét nyolc kilenc tíz",
    "it": "zero uno/una/un due tre quattro cinque sei sette otto nove dieci undici dodici",
    "kn": "ಸೊನ್ನೆ ಒಂದು ಎರಡು ಮೂರು ನಾಲ್ಕು ಐದು ಆರು ಏಳು ಎಂಟು ಒಂಬತ್ತು ಹತ್ತು",
    "ko": "영 하나/한/일 둘/두/이 셋/세/삼 넷/네/사 다섯/오 여섯/육 일곱/칠 여덟/팔 아홉/구 열/십",
    "ml": "പൂജ്യം ഒന്ന്/ഒരു രണ്ട് മൂന്ന് നാല് അഞ്ച് ആറ് ഏഴ് എട്ട് ഒമ്പത് പത്ത്",
    "nl": "nul een/één/eenmaal twee/tweemaal drie/driemaal vier vijf zes zeven acht negen tien elf twaalf",
    "pa": "ਸਿਫ਼ਰ ਇੱਕ ਦੋ ਤਿੰਨ ਚਾਰ ਪੰਜ ਛੇ ਸੱਤ ਅੱਠ ਨੌਂ ਦਸ",
    "pl": "zero jeden/jedna/jedno/raz dwa/dwie trzy cztery pięć sześć siedem osiem dziewięć dziesięć",
    "pt": "zero um/uma dois/duas três quatro cinco seis sete oito nove dez onze doze",
    "ro": "zero unu/una doi/două trei patru cinci șase șapte opt nouă zece",
    "ru": "ноль один/одна/одно два/две/двое/дважды три/трое/трижды четыре/четверо пять шесть семь восемь девять десять",
    "sv": "noll en/ett två tre fyra fem sex sju åtta nio tio elva tolv",
    "sw": "sifuri moja/mmoja mbili/wawili tatu/watatu nne/wanne tano/watano sita saba nane tisa kumi",
    "ta": "பூஜ்ஜியம் ஒன்று/ஒரு இரண்டு மூன்று நான்கு ஐந்து ஆறு ஏழு எட்டு ஒன்பது பத்து",
    "te": "సున్నా ఒకటి/ఒక రెండు మూడు నాలుగు ఐదు ఆరు ఏడు ఎనిమిది తొమ్మిది పది",
    "th": "ศูนย์ หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ สิบเอ็ด สิบสอง",
    "tr": "sıfır bir iki üç dört beş altı yedi sekiz dokuz on",
    "uk": "нуль один/одна/одне два/дві/двоє/двічі три/троє/тричі чотири п'ять шість сім вісім дев'ять десять",
    "ur": "صفر ایک دو تین چار پانچ چھ سات آٹھ نو دس گیارہ بارہ",
    "vi": "không một hai ba bốn năm sáu bảy tám chín mười",
}
# These are English words too, as in "On a train", so they count only as an option's whole text.
_ALSO_ENGLISH = {"to", "on", "fire", "hat", "sex", "opt"}
# Thai has no spaces, and Korean often has none before a counter.
_UNSPACED = re.compile("(?=ครั้ง|คน|ตัว|เสียง|[번명개회]|마리)")
_BETWEEN_WORDS = re.compile(r"[\s.,;:!?()।،]+")


def position_by_symbol(answer: str, texts: Sequence[str]) -> int | None:
    """Find the option that a bare number or note stands for: "2" for "Two times", or "A" for "A major"."""
    answer = answer.strip()
    if (number := as_number(answer)) is not None:
        numbers = list(map(numbers_for, texts))
        found = [n for n, values in enumerate(numbers) if number in values] if sum(map(bool, numbers)) > 1 else []
    elif _NOTE.fullmatch(answer):
        notes = list(map(_note_in, texts))
        found = [n for n, note in enumerate(notes) if note == answer] if _are_notes(notes) else []
    else:
        return None
    # Of "2 times" and "More than 2 times", the first is meant.
    return next((n for n in found if all(comparable(texts[n]) in comparable(texts[m]) for m in found)), None)


def as_number(text: str) -> Decimal | None:
    """Read a text that is nothing but a number, in the digits of any script."""
    return Decimal(text) if _DIGITS.fullmatch(text.strip()) else None


@lru_cache(maxsize=4096)
def numbers_for(text: str) -> frozenset[Decimal | int]:
    """Return the one number in a text, in each language that can read it: "once" is 1, or 11 in Spanish.

    A text with several numbers stands for none.
    """
    if len(text) > _MAX_TEXT_LENGTH:
        return frozenset()
    folded = fold(text).text.replace("−", "-")
    digits: list[Decimal | int] = list(map(Decimal, _DIGITS.findall(folded)))
    readings = [digits + [value for value, _, _ in words.spelled(folded)] for words in _LANGUAGES]
    if not any(readings):
        # Whole words such as "second" and "never".
        readings = [
            [words.hints[word] for word in re.findall(r"\w+", folded) if word in words.hints] for words in _LANGUAGES
        ]
    if not any(readings):
        return _counts_in(folded)
    return frozenset(found[0] for found in readings if found) if max(map(len, readings)) == 1 else frozenset()


def _note_in(text: str) -> str:
    notes = _NOTE.findall(text)
    return notes[0] if len(notes) == 1 else ""


def _are_notes(notes: Sequence[str]) -> bool:
    """Tell whether the options are musical notes. In "A dog", "A cat" and "Rain", the letter is only a word."""
    return len(set(notes) - {""}) > 1 and 2 * notes.count("") < len(notes)


def _counts_in(text: str) -> frozenset[int]:
    """Return the number that a folded text names, in each language that finds exactly one in it."""
    words = _BETWEEN_WORDS.sub(" ", _UNSPACED.sub(" ", text)).split()
    found = defaultdict(list)
    for word in words:
        for language, number in _meanings().get(word, ()) if len(words) == 1 or word not in _ALSO_ENGLISH else ():
            found[language].append(number)
    return frozenset(numbers[0] for numbers in found.values() if len(numbers) == 1)


@cache
def _meanings() -> dict[str, list[tuple[str, int]]]:
    meanings = defaultdict(list)
    for language, words in _WORDS.items():
        for number, spellings in enumerate(fold(words).text.split()):
            for word in spellings.split("/"):
                meanings[word].append((language, number))
    return meanings
