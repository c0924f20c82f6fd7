"""Correct translations raise no finding. Those written out here are model-written."""

import json

import pytest

from annotation.checks.translation import run_translation_checks
from annotation.domain.translations import Term, TermRule
from tests.support.pairings import found, pairing

REQUIRED, FORBIDDEN, KEEP = TermRule
CORRECT = {
    "How loud is it? | -6 dB | 3 -5 dB": {
        "de": "Wie laut ist es? | minus 6 dB | 3 bis 5 dB",
        "ja": "音量は？ | －６dB | 3〜5dB",
    },
    "How many times does the word 'red' appear? | seven | three | one | zero": {
        "de": "Wie oft kommt das Wort „red“ vor? | siebenmal | dreimal | einmal | keinmal",
        "es": "¿Cuántas veces aparece la palabra «red» (rojo)? | siete | tres | una | cero",
        "ja": "「red」という単語は何回出てきますか？ | 7回 | ３回 | 1回 | 0回",
        "ms": "Berapa kali perkataan 'red' muncul? | tujuh | tiga | sekali | sifar",
        "zh": "单词red出现了几次？ | 七次 | 三次 | 一次 | 零次",
        "ar": "كم مرة تظهر كلمة «red»؟ | سبع مرات | ثلاث مرات | مرة واحدة | صفر",
    },
    "How many times does the dog bark? | 1 | 2 | 12 | 21": {
        "de": "Wie oft bellt der Hund? | einmal | zweimal | zwölfmal | einundzwanzigmal",
        "es": "¿Cuántas veces ladra el perro? | una | dos | doce | veintiuna",
        "ja": "犬は何回吠えますか？ | 一回 | 二回 | 十二回 | 二十一回",
        "ms": "Berapa kali anjing itu menyalak? | satu | dua | dua belas | dua puluh satu",
        "zh": "狗叫了几次？ | 一次 | 两次 | 十二次 | 二十一次",
        "ar": "كم مرة ينبح الكلب؟ | مرة | مرتين | اثنتا عشرة | ٢١",
        "fr": "Combien de fois le chien aboie-t-il ? | une | deux | douze | 21",
        "hi": "कुत्ता कितनी बार भौंकता है? | १ | २ | १२ | २१",
    },
    "How long is the chord 'F:min7/1' from 0:02 to 1:30? | 2.14 seconds | 1.50 seconds | 1,500 ms | 2.5 minutes": {
        "de": "Wie lang ist der Akkord „F:min7/1“ von 0:02 bis 1:30? | 2,14 Sekunden | 1,5 s | 1.500 ms | 2,5 Minuten",
        "es": "¿Cuánto dura el acorde F:min7/1 de 00:02 a 01:30? | 2,14 segundos | 1,50 s | 1 500 ms | 2.5 minutos",
        "ja": "2秒から1分30秒までのコード「F:min7/1」の長さは？ | ２．１４秒 | 1.5秒 | 1500ミリ秒 | 2.5分",
        "ms": "Berapa lama kord 'F:min7/1' dari 0.02 hingga 1.30? | 2.14 saat | 1.50 saat | 1,500 ms | 2.5 minit",
        "zh": "从0：02到1：30的和弦“F:min7/1”有多长？ | 二点一四秒 | 1.50秒 | 一千五百毫秒 | 2.5分钟",
        "ar": "ما مدة الوتر F:min7/1 من 0:02 إلى 1:30؟ | ٢٫١٤ ثانية | 1.50 ثانية | 1500 مللي ثانية | 2.5 دقيقة",
    },
    "What genre is this 1980s song? | Jazz | Heavy metal | Hip-hop | R&B": {
        "de": "Welches Genre hat dieses Lied aus den 80ern? | Jazz | Heavy Metal | Hip-Hop | R&B",
        "es": "¿De qué género es esta canción de los años ochenta? | Jazz | Heavy metal | Hip-hop | R&B",
        "ja": "この80年代の曲のジャンルは？ | ジャズ | ヘヴィメタル | ヒップホップ | R&B",
        "ms": "Apakah genre lagu 1980-an ini? | Jazz | Heavy metal | Hip-hop | R&B",
        "zh": "这首20世纪80年代的歌曲属于什么流派？ | 爵士乐 | 重金属 | Hip-hop | R&B",
        "ar": "ما نوع هذه الأغنية من الثمانينيات؟ | الجاز | هيفي ميتال | Hip-hop | R&B",
    },
    "Who does Speaker 1 name first? | Mozart | The Rolling Stones | Taylor Swift | Ludwig van Beethoven": {
        language: f"{question} | Mozart | The Rolling Stones | Taylor Swift | Ludwig van Beethoven"
        for language, question in {
            "de": "Wen nennt der erste Sprecher zuerst?",
            "es": "¿A quién nombra primero el primer hablante?",
            "ja": "話者1が最初に挙げるのは誰ですか？",
            "ms": "Siapakah yang disebut dahulu oleh penutur pertama?",
            "zh": "第一位说话者先提到了谁？",
            "ar": "من يذكر المتحدث الأول أولاً؟",
        }.items()
    },
    "Which chord follows the B major chord? | Bb | CM7 | Cm7 | B:min7(1,5)/1": {
        "de": "Welcher Akkord folgt auf den H-Dur-Akkord? | B | CM7 | Cm7 | B:min7(1,5)/1",
        "es": "¿Qué acorde sigue al de si mayor? | Sib | CM7 | Cm7 | B:min7(1,5)/1",
        "ja": "Bメジャーの次のコードは？ | B♭コード | CM7コード | Cm7コード | B:min7(1, 5)/1",
        "zh": "B大三和弦之后是哪个和弦？ | 降B | CM7 | Cm7 | B:min7（1，5）/1",
    },
    "What is the meter at 120.0 beats per minute? | 3/4 time | 4/4 time | 6/8 time": {
        "de": "Welche Taktart liegt bei 120 Schlägen pro Minute vor? | Dreivierteltakt | Viervierteltakt | 6/8-Takt",
        "es": "¿Cuál es el compás a 120,0 pulsos por minuto? | tres por cuatro | 4/4 | seis por ocho",
        "ja": "1分間に120拍のときの拍子は？ | 4分の3拍子 | 4分の4拍子 | 8分の6拍子",
        "zh": "每分钟120拍时的拍号是什么？ | 四三拍 | 四四拍 | 八六拍",
    },
    "When do the 2 million fans meet? | At 3:30 pm | At 9 am | On March 5 | In 2024": {
        "de": "Wann treffen sich die 2 Mio. Fans? | Um 15:30 Uhr | Um 9 Uhr morgens | Am 5. März | Im Jahr 2024",
        "es": "¿Cuándo se ven los dos millones de fans? | A las 15.30 | A las 9:00 | El 5 de marzo | En 2024",
        "ja": "200万人のファンはいつ集まりますか？ | 午後3時半 | 午前9時 | 3月5日 | 2024年",
        "ms": "Bilakah 2 juta peminat bertemu? | Pukul 3.30 petang | Pukul 9 pagi | Pada 5 Mac | Pada 2024",
        "zh": "两百万粉丝何时见面？ | 下午三点三十分 | 上午九点 | 三月五日 | 二〇二四年",
        "ko": "200만 명의 팬은 언제 만나나요? | 오후 3시 30분 | 오전 9시 | 3월 5일 | 2024년",
    },
    "What does speaker B's friend hear? | Wind | Piano | A dog | Radio | A dog": {
        "de": "Was hört der Freund von Sprecher B? | Wind | Piano | Einen Hund | Radio | Einen Hund",
        "ja": "話者Bの友人には何が聞こえますか？ | 風 | ピアノ | 1匹の犬 | ラジオ | 1匹の犬",
        "th": "เพื่อนของผู้พูด B ได้ยินอะไร | ลม | เปียโน | สุนัข | วิทยุ | สุนัข",
    },
    "When, and how long? | World War II | The 19th century | One and a half seconds | A quarter of an hour": {
        "es": "¿Cuándo, y cuánto? | La 2.ª Guerra Mundial | El siglo XIX | 1,5 segundos | 15 minutos",
        "ja": "いつ、どのくらい？ | 第2次世界大戦 | 19世紀 | 1.5秒 | 15分",
    },
    "Which word is stressed? | dog | water | never": {"de": "Welches Wort wird betont? | dog | water | never"},
    "What colour is it? | Red | Blue": {"en-US": "What color is it? | Red | Blue"},
}


@pytest.mark.parametrize(
    ("language", "source", "text"),
    [(language, source, text) for source, texts in CORRECT.items() for language, text in texts.items()],
)
def test_a_correct_translation_has_no_finding(language, source, text):
    assert found(pairing(source, text, language)) == {}


@pytest.mark.parametrize(
    ("source", "text", "language", "glossary"),
    [
        ("Which sounds?", "Welche Klänge?", "de", [Term(REQUIRED, "sound", "Klang")]),
        ("Which tone?", "Welcher Klingelton?", "de", [Term(REQUIRED, "tone", "Ton")]),
        ("Is it a bassoon?", "Ist es ein Fagott?", "de", [Term(REQUIRED, "bass", "Bass")]),
        ("Which key?", "Welche Tonart?", "de", [Term(REQUIRED, "key", "Tonart"), Term(FORBIDDEN, "key", "Ton")]),
        ("A bass drum?", "¿Un bombo?", "es", [Term(REQUIRED, "bass", "bajo"), Term(REQUIRED, "bass drum", "bombo")]),
        ("Which sound?", "¿Qué sonido?", "es", [Term(FORBIDDEN, "", "son")]),
        ("Which lock?", "¿Qué llave?", "es", [Term(FORBIDDEN, "key", "llave")]),
        ("Which chord?", "どの和音？", "ja", [Term(REQUIRED, "chord", "コード"), Term(REQUIRED, "chord", "和音")]),
        ("Is it MIDI?", "这是ＭＩＤＩ文件吗？", "zh", [Term(KEEP, "MIDI")]),
        ("Who? | Green Day", "是谁？ | Green Day", "zh", [Term(KEEP, "Green Day")]),
        ("What sound?", "Apakah bunyinya?", "ms", [Term(REQUIRED, "sound", "bunyi")]),
    ],
)
def test_a_translation_that_follows_the_glossary_has_no_finding(source, text, language, glossary):
    assert found(pairing(source, text, language, glossary=glossary)) == {}


def test_the_usual_rendering_and_a_key_that_agrees_have_no_finding():
    renderings = {"Dog": {"Hund": 3, "hund.": 1, "Köter": 4}}
    assert found(pairing("What? | Dog | Dog", "Was? | Hund | Hund", "de", renderings=renderings, file_key="o1")) == {}


@pytest.mark.parametrize("language", ["zh", "id"])
def test_no_real_translation_of_xcopa_is_blocked_and_few_are_warned_of(reference, language):
    def items(name):
        records = map(json.loads, (reference / "xcopa" / f"val.{name}.jsonl").read_text().splitlines())
        return [(" | ".join([each["premise"], each["choice1"], each["choice2"]]), each["label"]) for each in records]

    pairs = zip(items(f"{language}.gmt-en"), items(language), strict=True)
    results = [run_translation_checks(pairing(en, text, language, key=f"o{key}")) for (en, key), (text, _) in pairs]
    assert len(results) == 100
    assert not any(check.blocks_validation for result in results for check, _remarks in result)
    assert sum(map(bool, results)) <= 5
