"""Each check of a translation finds the faults planted for it, and keeps the contract that all of them share."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.checks.translation import all_translation_checks, glossary_marks, run_translation_checks
from annotation.domain.item import Media, Option, Texts
from annotation.domain.translations import Term, TermRule
from tests.support.pairings import found, marked, pairing

WHO = "Who is speaking? | A man | A gentleman | A child"
WHAT = "What do you hear? | Rain | Dog | Thunder"
SAID = "How many times does the word 'red' appear?"
REQUIRED, FORBIDDEN, KEEP = TermRule

FAULTS = {
    "option-count": [
        pairing(WHO, "Wer spricht? | Ein Mann | Ein Herr", "de"),
        pairing(WHO, "谁在说话？ | 男人 | 绅士 | 孩子 | 女人", "zh"),
    ],
    "empty-option": [
        pairing(WHO, "Siapa yang bercakap? | Lelaki | | Kanak-kanak", "ms"),
        pairing(WHO, "誰が話していますか？ | 男性 | \u3000\u200b | 子供", "ja"),
        pairing(WHO, " | رجل | سيد | طفل", "ar"),
    ],
    "options-collapsed": [
        pairing(WHO, "Wer spricht? | Ein Mann | ein  mann. | Ein Kind", "de"),
        pairing(WHO, "Wer spricht? | Am Morgen | am Morgen | Ein Kind", "de"),
        pairing(WHO, "¿Quién habla? | Un señor | Un sen\u0303or | Un niño", "es"),
        pairing(WHO, "誰が話していますか？ | ガイド | ｶﾞｲﾄﾞ | 子供", "ja"),
        pairing(WHO, "谁在说话？ | 一个男人 | 一个\u3000男人。 | 孩子", "zh"),
        pairing(WHO, "Siapa yang bercakap? | Seorang lelaki | seorang LELAKI | Kanak-kanak", "ms"),
        pairing(WHO, "من يتحدث؟ | رجل | رجـل\u200f | طفل", "ar"),
        pairing("Which chord? | CM7 | Cm7", "どのコード？ | Cm7コード | Cm7コード", "ja"),
    ],
    "untranslated": [
        pairing(WHAT, "What do you hear? | Regen | Hund | Donner", "de"),
        pairing(WHAT, "Was hörst du? | Regen | Dog | Donner", "de"),
        pairing(WHAT, "¿Qué oyes? | Lluvia | Perro | thunder", "es"),
        pairing(WHO, "Siapa yang bercakap? | Lelaki | A gentleman | Kanak-kanak", "ms"),
        pairing("Which? | Bass Guitar | Thunderstorm", "Was? | Bassgitarre | Thunderstorm", "de"),
        pairing("How many words are stressed? | five | six", "Wie viele Wörter sind betont? | five | six", "de"),
        pairing("Which? | Violin | Piano", "どれ？ | バイオリン | Piano", "ja"),
        pairing(WHAT, "你听到了什么？ | Rain | Dog | Thunder", "zh"),
        pairing(WHAT, "ماذا تسمع؟ | مطر | Dog | رعد", "ar"),
        pairing("你听到了什么？ | 雨 | 狗", "What do you hear? | Rain | 狗", "en", source_language="zh"),
        pairing("Who sings? Choose the correct option below.", "Wer singt? Choose the correct option below.", "de"),
    ],
    "wrong-script": [
        pairing(WHAT, "Was hörst du? | Regen | Собака | Donner", "de"),
        pairing(WHAT, "¿Qué oyes? | Lluvia | P\u0435rro | Trueno", "es"),
        pairing(WHAT, "Apakah yang anda dengar? | Hujan | 狗 | Guruh", "ms"),
        pairing(WHAT, "Nani ga kikoemasu ka? | 雨 | 犬 | 雷", "ja"),
        pairing(WHAT, "你听到了什么？ | 雨 | 犬 | 雷", "ja"),
        pairing(WHAT, "你听到了什么？ | 雨 | いぬ | 雷", "zh"),
        pairing(WHAT, "你聽到了什麼？ | 雨 | 狗 | 雷", "zh"),
        pairing(WHAT, "这是什么声音？ | 雨 | 狗 | 雷", "zh-TW"),
        pairing(WHAT, "ماذا تسمع؟ | مطر | kalb | رعد", "ar"),
        pairing(WHAT, "מה שומעים? | גשם | كلب | רעם", "he"),
        pairing(WHAT, "Šta čujete? | Kiša | Пас | Grom", "sr-Latn"),
    ],
    "numbers-differ": [
        pairing("It lasts 2.5 seconds.", "Es dauert 25 Sekunden.", "de"),
        pairing("It lasts 2.14 seconds.", "Es dauert 2,14 Minuten.", "de"),
        pairing("How many? | twenty-one", "Wie viele? | zwölf", "de"),
        pairing("What plays from 0:02 to 0:03?", "¿Qué suena de 0:02 a 3:00?", "es"),
        pairing("How loud? | -6 dB", "Wie laut? | 6 dB", "de"),
        pairing("It is at 440 Hz.", "Está a 440 kHz.", "es"),
        pairing("How many? | one", "¿Cuántos? | dos", "es"),
        pairing("It rings 3 times.", "４回鳴ります。", "ja"),
        pairing("It lasts 30 seconds.", "三十分続きます。", "ja"),
        pairing("We meet at 3 pm.", "午前3時に会います。", "ja"),
        pairing("It rings 12 times.", "它响了二十次。", "zh"),
        pairing("It costs 10,000 yuan.", "它要10万元。", "zh"),
        pairing("What does Speaker 2 say?", "说话者说了什么？", "zh"),
        pairing("How many? | thirteen", "Berapa? | tiga puluh", "ms"),
        pairing("It lasts 5 seconds.", "Ia berlangsung 5 minit.", "ms"),
        pairing("It rings 3 times.", "يرن ٤ مرات.", "ar"),
        pairing("It lasts 5 seconds.", "يستمر 5 دقائق.", "ar"),
        pairing("It lasts 5 seconds.", "Это длится 5 минут.", "ru"),
        pairing("It rings three times.", "Il sonne 4 fois.", "fr"),
    ],
    "quote-translated": [
        pairing(SAID, "Wie oft kommt das Wort „rot“ beim Reden vor?", "de"),
        pairing(SAID, "「赤」という単語は何回出てきますか？", "ja"),
        pairing('Who says "I can\'t go"?', "¿Quién dice «no puedo ir»?", "es"),
        pairing("Which word appears first? | wind | wharf", "Kata mana muncul dahulu? | angin | dermaga", "ms"),
        pairing("Who says ‘it’s late’?", "谁说“很晚了”？", "zh"),
    ],
    "odd-length": [
        pairing("Based on the given audio, what activity are the men most likely engaged in?", "Was tun sie?", "de"),
        pairing("Based on the given audio, what activity are the men most likely engaged in?", "做什么？", "zh"),
        pairing("Who sings?", "Siapa yang yang yang yang yang yang yang yang menyanyi?", "ms"),
    ],
    "inconsistent": [
        pairing(WHAT, "Was hörst du? | Regen | Köter | Donner", "de", renderings={"Dog": {"Hund": 4, "Köter": 1}}),
        pairing("Which? | Dog | Dog", "どれ？ | 犬 | イヌ", "ja"),
    ],
    "key-stands-out": [
        pairing(WHAT, "Was hörst du? | Regen auf dem Blechdach | Hund | Donner", "de"),
        pairing(WHAT, "¿Qué oyes? | Lluvia (fina) | Perro | Trueno", "es"),
        pairing("Which genre? | Jazz | Rock | Pop", "ジャンルは？ | Jazz | ロック | ポップ", "ja"),
    ],
    "note-names": [
        pairing("Which key? | B major | C major", "Welche Tonart? | B-Dur | C-Dur", "de"),
        pairing("Which key? | B minor | C minor", "Welche Tonart? | b-Moll | c-Moll", "de"),
        pairing("Which note? | E | B", "Welcher Ton? | E | B", "de"),
        pairing("Which chord? | Bm7 | E", "Welcher Akkord? | Bm7 | E", "de"),
        pairing("Which note? | B flat | E", "Welcher Ton? | H | E", "de"),
        pairing("Welche Tonart? | B-Dur", "Which key? | B major", "en", source_language="de"),
    ],
    "glossary": [
        pairing("Which chord?", "Welcher Klang?", "de", glossary=[Term(REQUIRED, "chord", "Akkord")]),
        pairing("Which pitches?", "Welche Grundtonlagen?", "de", glossary=[Term(FORBIDDEN, "", "Tonlage")]),
        pairing("Who speaks?", "このスピーカーは誰？", "ja", glossary=[Term(FORBIDDEN, "", "ｽﾋﾟｰｶｰ")]),
        pairing("Is it MIDI?", "这是迷笛吗？", "zh", glossary=[Term(KEEP, "MIDI")]),
        pairing("Which key?", "¿Qué llaves?", "es", glossary=[Term(FORBIDDEN, "key", "llave")]),
        pairing("Which key?", "ما هو بالمفتاح؟", "ar", glossary=[Term(FORBIDDEN, "key", "مفتاح")]),
    ],
    "key-differs": [
        pairing(WHAT, "Was hörst du? | Regen | Hund | Donner", "de", file_key="o1"),
        pairing(WHAT, "Was hörst du? | Regen | Hund | Donner", "de", file_key="Katze"),
    ],
}
PLANTED = [pytest.param(id, each, id=f"{id}-{each.language}") for id, faults in FAULTS.items() for each in faults]


def test_every_check_has_planted_faults_and_only_the_structural_ones_block():
    checks = all_translation_checks()
    assert set(checks) == set(FAULTS)
    blocking = {id for id, check in checks.items() if check.blocks_validation}
    assert blocking == {"option-count", "empty-option", "options-collapsed"}
    assert all(check.title and check.advice.endswith(".") for check in checks.values())


@pytest.mark.parametrize(("id", "faulty"), PLANTED)
def test_a_planted_fault_is_found_by_its_check_alone(id, faulty):
    findings = found(faulty)
    assert set(findings) == {id}
    for remark in findings[id]:
        assert remark.message.endswith(".")
        assert all(marked(faulty, remark.marks))
        assert remark.marks or id in ("option-count", "key-differs")


PIECES = [
    *"0159.,:'\"“”「」 -Bb十万点半時分ßİﬁ①²½٣٫😀\u0301\u200b\u3000ｶﾞ",
    "two",
    "puluh",
    "hundert",
    "min",
    "pm",
    "ton",
]
TEXT = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", exclude_characters="|"), max_size=9).map("".join)
SIDE = st.lists(TEXT, min_size=1, max_size=4).map("|".join)
LANGUAGE = st.sampled_from(["en", "de", "es", "ja", "ms", "zh-Hant", "ar", "th", "xx", "und", "en-Zzzz"])


@settings(max_examples=250)
@given(SIDE, SIDE, LANGUAGE, LANGUAGE, st.builds(Term, st.sampled_from(TermRule), TEXT, TEXT))
def test_any_text_is_checked_and_every_mark_lies_inside_its_row(source, text, source_language, language, term):
    pair = pairing(source, text, language, source_language=source_language, glossary=[term])
    results = run_translation_checks(pair)
    blocks = [check.blocks_validation for check, _remarks in results]
    assert blocks == sorted(blocks, reverse=True)
    marks = [mark for _check, remarks in results for remark in remarks for mark in remark.marks]
    for mark in marks + [mark for _term, marks in glossary_marks(pair) for mark in marks]:
        assert 0 <= mark.start < mark.end <= len(pair.rows[mark.row][0 if mark.in_source else 1])


def test_marks_count_the_code_points_of_the_stored_text():
    glossary = [Term(FORBIDDEN, "", "grösse")]
    pair = pairing("It lasts 3 seconds.", "😀 Maß ﬁx: die Gro\u0308ße, ４ Sekunden.", "de", glossary=glossary)
    findings = found(pair)
    assert marked(pair, findings["numbers-differ"][0].marks) == ["3 seconds", "４ Sekunden"]
    assert marked(pair, findings["glossary"][0].marks) == ["Gro\u0308ße"]


def test_glossary_terms_are_marked_where_nothing_is_wrong():
    chord, unused = Term(REQUIRED, "chord", "Akkord"), Term(KEEP, "MIDI")
    pair = pairing("Which chords?", "Welche Septakkorde?", "de", glossary=[chord, unused])
    assert [(term, marked(pair, marks)) for term, marks in glossary_marks(pair)] == [(chord, ["chord", "akkord"])]
    assert not found(pair)


def test_options_that_are_media_are_neither_empty_nor_collapsed():
    pair = pairing("Which clip? | a | b", "Welcher Clip? | | ", "de")
    clips = tuple(Option(f"o{n}", "", (Media(f"{n}.wav"),)) for n in range(2))
    pair = replace(pair, source=replace(pair.source, options=clips))
    assert not found(pair)
    assert not found(replace(pair, texts=Texts(pair.texts.turns, {})))
    labelled = tuple(replace(clip, text=text) for clip, text in zip(clips, ("Clip", "Excerpt"), strict=True))
    texts = Texts(pair.texts.turns, {"o0": "Ausschnitt", "o1": "Ausschnitt"})
    assert not found(replace(pair, source=replace(pair.source, options=labelled), texts=texts))
