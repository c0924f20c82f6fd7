"""Who gets which language, baselines in translation, and exports in each."""

import json
import re

import pytest
from django.core.management import CommandError

from annotation.domain.item import Texts
from annotation.kinds import all_kinds
from annotation.models import Benchmark, Person
from annotation.services.accounts.access import COMMAND
from annotation.services.db.locks import lock_benchmark
from annotation.services.translations.translations import NewTranslation, add_translations
from tests.site.helpers.driving import add_study, command, item, signed_in, status
from tests.site.helpers.reviewing import Speaker, review_study, rows_of, state, translation
from tests.support.files import mmau_record, write_benchmark
from tests.support.languages import ANIMAL, MUSIC, translated_record


def test_people_get_only_their_own_languages_and_the_study_says_whom_it_lacks(imported):
    imported([translated_record(0, languages=("de", "ja", "zh"))])
    assert review_study("t", 2)["people_needed_by_language"] == {"de": 2, "ja": 2, "zh": 2}
    assert Speaker("none", "").next()["state"] == Speaker("french", "fr:native").next()["state"] == "finished"
    both = Speaker("both", "zh-Hans:native, de:6")
    assert {both.next()["language"], both.review()["language"]} == {"de", "zh"}
    assert both.review()["state"] == "finished"
    assert command("report", "t")["people_needed"] == 4


def test_languages_can_be_changed_and_seats_follow(imported, admin):
    imported([translated_record(0)])
    review_study()
    ann = Speaker("a")
    ann.next()
    person = Person.objects.get()
    assert admin.post("/benchmarks/b/people/", {"speaker": person.pk, "languages": "ja:fluent"}).status_code == 400
    admin.post("/benchmarks/b/people/", {"speaker": person.pk, "languages": "ja:12"})
    assert (ann.next()["language"], Speaker("b").next()["language"]) == ("ja", "de")
    Speaker("a", "ja,ms")
    assert Person.objects.get(name="a").languages == {"ja": 12, "ms": None}


def test_a_baseline_in_translation_measures_and_accepts_nothing(imported):
    imported([translated_record(0), translated_record(1, MUSIC, de=["?", "Gleich", "Gleich", "Nichts"])])
    assert add_study("s", 1, "--language=de", "--language=en")["units"] == 3
    german = Speaker("a", study="s")
    seat = german.next()
    assert (set(rows_of(seat)), seat["language"], "revealed" in seat) == (set(ANIMAL["de"]), "de", False)
    assert german.answer("Ein Hund")["state"] == "finished"
    assert (status(), state()) == ("not-reviewed", "not-reviewed")
    Speaker("b", "", "s").finish("None")
    by_language = command("report", "s")["by_language"]
    assert {row["language"]: row["accuracy"]["value"] for row in by_language} == {"de": 1, "en": 0}


def test_nobody_answers_an_item_in_two_languages_or_after_reviewing_its_translation(imported):
    imported([translated_record(0)])
    add_study("s", 2, "--language=de", "--language=ja")
    review_study()
    both = Speaker("both", "de,ja", "s")
    assert both.post(both.next(), choice=0).json()["state"] == "finished"
    Speaker("reviewer").next()
    assert Speaker("reviewer", study="s").next()["state"] == "finished"


def test_a_flag_in_a_translated_baseline_holds_back_that_language(imported):
    imported([translated_record(0)])
    add_study("s", 3, "--language=de")
    Speaker("a", study="s").answer("Ein Hund", flag=True, note="Unklar")
    assert (state(), state("ja"), status()) == ("disputed", "not-reviewed", "not-reviewed")


def test_a_right_to_left_language_says_so(imported):
    imported([translated_record(0, MUSIC, ("ar",))])
    add_study("s", 1, "--language=ar")
    assert Speaker("a", "ar", "s").next()["direction"] == "rtl"


def test_staff_pages_do_not_guess_the_direction_of_arabic_that_starts_with_a_latin_word(imported, admin):
    imported([translated_record(0, MUSIC, ("de",), en=MUSIC["ar"]) | {"language": "ar"}])
    for path in ("/benchmarks/b/items/", f"/items/{item().pk}/", f"/items/{item().pk}/edit/"):
        tags = re.findall(r'<[^<]* lang="ar"[^>]*>', admin.get(path).text)
        assert {'dir="rtl"' in tag for tag in tags} == {True}, path


def test_a_sample_is_of_the_same_items_in_every_language(imported):
    imported([translated_record(n, languages=("de", "ja") if n % 2 else ("de",)) for n in range(6)])
    assert review_study("t", 1, "--sample=3")["units"] == 6
    with pytest.raises(CommandError, match="only 3 items"):
        review_study("u", 1, "--sample=4")
    with pytest.raises(CommandError, match=r"nothing to ask in fr\. Choose from: de, ja"):
        review_study("u", 1, "--language=fr")


def test_an_export_in_one_language_rewrites_a_key_that_is_text(imported, exported, tmp_path):
    imported(3)
    Benchmark.objects.update(source_is_sound=True)
    rows = ["Frage?", "richtig", "falsch", "seltsam", "albern"]
    news = [NewTranslation(item(n), Texts.from_rows(rows, item(n).current.content)) for n in (0, 1)]
    with lock_benchmark(item().benchmark_id):
        add_translations(COMMAND, "de", news, "Made")
    review_study()
    ann = Speaker("a")
    ann.edit({1: "ganz richtig"})
    [number] = [n for n in (0, 1) if state("de", n) == "accepted"]
    choices = ["ganz richtig", *rows[2:]]
    assert exported("language=de") == [mmau_record(number, question="Frage?", choices=choices, answer="ganz richtig")]
    left_out = command("export", "b", "--to", tmp_path / "out", "--language=de")["left_out"]
    assert left_out == {"translation-not-reviewed": 1, "translation-missing": 1}
    assert exported() == exported("language=en") == [mmau_record(n) for n in range(3)]
    together = exported("as=earmark")
    assert [record["id"] for record in together if "translations" in record] == [f"item-{number}"]
    assert together[number]["translations"] == {"de": {"turns": ["Frage?"], "options": choices}}


def test_a_validated_export_carries_only_accepted_translations_and_the_whole_one_is_untouched(imported, exported):
    records = [translated_record(0), translated_record(1, MUSIC, de=MUSIC["de"][:3], ja=[*MUSIC["ja"], "余分"])]
    imported(records)
    Benchmark.objects.update(source_is_sound=True)
    assert exported("all=1") == records
    assert [record["translations"] for record in exported()] == [{}, {}]
    review_study("t", 1, "--language=de")
    ann = Speaker("a")
    for _ in records:
        ann.review() if rows_of(ann.next()) == ANIMAL["de"] else ann.skip()
    assert [list(record["translations"]) for record in exported()] == [["de"], []]
    [german] = exported("language=de")
    assert (german["language"], german["turns"][0]["text"], german["translations"]) == ("de", ANIMAL["de"][0], {})


def test_a_translation_is_not_validated_while_its_source_is_not(imported, tmp_path):
    imported([translated_record(0)])
    review_study()
    Speaker("a").review()
    assert command("export", "b", "--to", tmp_path / "out", "--language=de")["left_out"] == {"not-reviewed": 1}


def test_a_new_version_keeps_edits_takes_new_translations_and_leaves_old_ones_stale(imported):
    imported([translated_record(0), translated_record(1, MUSIC)])
    review_study("t", 1, "--language=de")
    ann = Speaker("a")
    ann.edit({3: "Keines davon"})
    ann.edit({3: "Keines davon"})
    assert imported([translated_record(0), translated_record(1, MUSIC)])["changed"] == 0
    other = {"de": ["Wer ruft da?", *ANIMAL["de"][1:]], "ja": ["何の声？", *ANIMAL["ja"][1:]]}
    reply = imported([translated_record(0, **other), translated_record(1, MUSIC, en=["What plays?", *MUSIC["en"][1:]])])
    assert reply["changed"] == 2, json.dumps(reply)
    assert (translation().options["o2"], translation().turns, state()) == ("Keines davon", ANIMAL["de"][:1], "accepted")
    assert (translation("ja").turns, state("de", 1), state("ja", 1)) == (["何の声？"], "stale", "stale")


@pytest.mark.parametrize(
    ("invited", "browser", "expected"),
    [
        ("ja", "en-US", "ja"),
        ("ja", "es-MX", "es"),
        ("zh", "", "zh-hans"),
        ("de:4,ms:native", "", "ms"),
        ("ar", "fr", "en"),
    ],
)
def test_the_screen_is_in_the_browsers_language_or_else_the_persons(imported, admin, invited, browser, expected):
    imported([translated_record(0)])
    review_study()
    client = signed_in(Speaker("a", invited).link)
    page = client.get("/annotate/t/", headers={"Accept-Language": browser}).text
    assert (f'<html lang="{expected}">' in page, "Mark an error" in page) == (True, expected == "en")
    client.post("/language/", {"language": "de"})
    assert "Lesen Sie die Übersetzung" in client.get("/annotate/t/", headers={"Accept-Language": browser}).text
    assert "Benchmarks" in admin.get("/", headers={"Accept-Language": "ja"}).text


def test_a_new_version_leaves_a_proposed_edit_to_the_adjudicator(imported):
    imported([translated_record(0)])
    review_study("t", 2, "--language=de")
    Speaker("a").edit({1: "Ein Köter"})
    Speaker("b").edit({1: "Ein Wauwau"})
    reply = imported([translated_record(0, de=["Wer ruft?", *ANIMAL["de"][1:]])])
    assert (translation().turns, state()) == (ANIMAL["de"][:1], "disputed")
    assert "Not taken" in reply["differences"]["changed"][0]["changes"][0]["after"]


def test_a_new_version_does_not_put_a_stale_translation_in_place_of_a_fresh_one(imported, edit):
    imported([translated_record(0)])
    edit({"turn-0": "Who calls?"})
    texts = Texts.from_rows(["Wer ruft?", *ANIMAL["de"][1:]], item().current.content)
    with lock_benchmark(item().benchmark_id):
        add_translations(COMMAND, "de", [NewTranslation(item(), texts)], "Made")
    imported([translated_record(0, de=["Welches Tier hört man?", *ANIMAL["de"][1:]])])
    assert (translation().turns, state()) == (["Wer ruft?"], "not-reviewed")


@pytest.fixture
def table(tmp_path):
    def run(german_key):
        folder = write_benchmark(tmp_path / "b", 1).parent
        (folder / "t.csv").write_text(
            "id,audio,language,question,option_a,option_b,answer,question_de,option_a_de,option_b_de,answer_de\n"
            f"item-0,clips/0.wav,en,Which animal?,A dog,A cat,A cat,Welches Tier?,Ein Hund,Eine Katze,{german_key}\n"
        )
        return command("import", folder / "t.csv", "--name=b")["findings"]

    return run


def test_a_new_version_that_changes_only_a_translations_key_changes_its_finding(table):
    assert [table(key) for key in ("Eine Katze", "Ein Hund", "Eine Katze")] == [{}, {"key-differs": 1}, {}]


def test_a_tables_export_in_one_language_names_that_language(table, admin):
    table("Eine Katze")
    Benchmark.objects.update(source_is_sound=True)
    review_study()
    Speaker("a").edit({2: "Ein Kater"})
    row = admin.get("/api/v1/benchmarks/b/export/?language=de").text.splitlines()[1]
    assert row == "item-0,clips/0.wav,de,Welches Tier?,Ein Hund,Ein Kater,Ein Kater,,,,"


@pytest.mark.parametrize("kind", all_kinds())
def test_the_form_for_a_new_study_opens_without_an_error(imported, admin, kind):
    imported([translated_record(0)])
    assert "Nothing was saved" not in admin.get(f"/benchmarks/b/new-study/?kind={kind}").text
