"""The words for small counts in widely used languages whose larger numbers Earmark cannot read. Model-written."""

import re
from collections import defaultdict
from functools import cache

from annotation.checks.translation.reading.folding import fold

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


def counts_in(text: str) -> frozenset[int]:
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
