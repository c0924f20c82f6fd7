"""Files of translations, by command and by upload."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Benchmark, Job, Study, Tag, Translation
from annotation.services.accounts.access import COMMAND
from annotation.services.operations import deleting
from tests.site.helpers import translating
from tests.site.helpers.driving import command, item
from tests.site.helpers.reviewing import Speaker, review_study, state, translation
from tests.site.helpers.translating import finish_jobs, record, said
from tests.support.files import put_media, zip_bytes
from tests.support.languages import ANIMAL, MUSIC, translated_record
from tests.support.layouts import LAYOUTS, QUESTIONS, Question, as_csv, as_lines, as_parquet, as_workbook

upload, german = translating.upload, translating.german
QUESTION, *OPTIONS = ANIMAL["de"]


def spread(language, suffix="", number=0):
    question, *options = (MUSIC if number % 2 else ANIMAL)[language]
    return {f"question{suffix}": question} | {f"option_{x}{suffix}": o for x, o in zip("abc", options, strict=True)}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_file_in_the_benchmarks_own_layout_is_read_and_its_key_compared(name, tmp_path):
    layout = LAYOUTS[name]
    wanted = [Question(f"Frage {n}?", [f"{word} {n}" for word in ("Hund", "Katze", "Eule")], n % 2) for n in range(3)]
    for folder, questions in (("en", QUESTIONS), ("de", wanted)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / layout.file).write_bytes(layout.write(questions))
    command("import", tmp_path / "en" / layout.file, "--name=b")
    result = command("translations", "b", tmp_path / "de" / layout.file, "--language=de")
    assert (result["translations"], result["findings"]) == (3, {"key-differs": 1})
    last = Translation.objects.order_by("item__position").last()
    options = wanted[2].options if layout.has_texts else [""] * 3
    assert (last.turns[-1], list(last.options.values()), last.file_key) == ("Frage 2?", options, "o0")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.csv", as_csv([{"ID": " item-0", "Question": QUESTION, "Choices": " | ".join(OPTIONS)}], ";")),
        ("f.csv", as_csv([{"id": "item-0", "question": QUESTION, "choices": repr(OPTIONS), "answer": "A"}])),
        ("f.xlsx", as_workbook([{"id": "item-0", **spread("de"), "option_d": "", "answer": 1}])),
        ("f.parquet", as_parquet([{"question_id": "item-0", "question": QUESTION, "options": OPTIONS, "answer": 0}])),
        ("f.jsonl", [record(0, "de", answer="A dog", language="zh")]),
        ("f.jsonl", [record(0, "de", choices=[f"({x}) {text}" for x, text in zip("ABC", OPTIONS, strict=True)])]),
        ("f.jsonl", [record(0, "ja", language="ja"), record(0, "de", language="de")]),
        ("f.jsonl", [translated_record(0)]),
        ("f.jsonl", [translated_record(0, {"en": ANIMAL["de"]}, ())]),
        ("f.csv", as_csv([{"id": "item-0", **spread("en"), **spread("de", " (DE)"), **spread("ja", "_ja")}])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_table_with_ids_and_earmarks_format_are_read(imported, upload, name, content):
    imported([record(0)])
    result = upload(content, name=name)
    assert (result["translations"], result["findings"], result["languages"], said()) == (1, {}, ["de"], ANIMAL["de"])


def test_suffixed_columns_name_their_languages(imported, upload):
    imported([record(0), record(1)])
    rows = [
        {"id": f"item-{n}", **spread("en", "_en", n), **spread("ms", "_id", n), **spread("zh", "_zh_hans", n)}
        for n in range(2)
    ]
    rows[1] |= dict.fromkeys(spread("ms", "_id"), "")
    result = upload(as_csv(rows), name="f.csv", language="")
    assert (result["translations"], result["empty"], said("zh-Hans", 1)) == (3, 1, MUSIC["zh"])
    assert result["states"] == {"id": {"not-reviewed": 1, "missing": 1}, "zh-Hans": {"not-reviewed": 2}}


def test_a_zip_of_a_tree_is_read_and_a_file_without_ids_needs_every_row(tmp_path, upload):
    layout = LAYOUTS["xmodbench tree"]
    (tmp_path / "en.zip").write_bytes(zip_bytes({f"animals/{layout.file}": layout.write(QUESTIONS)}))
    command("import", tmp_path / "en.zip", "--name=b")
    with pytest.raises(CommandError, match=r"no ids, and 2 rows where .* has 3"):
        upload(zip_bytes({f"animals/{layout.file}": layout.write(QUESTIONS[1:])}), name="de.zip")
    assert upload(zip_bytes({f"animals/{layout.file}": layout.write(QUESTIONS)}), name="de.zip")["added"] == 3


@pytest.mark.parametrize(
    ("content", "language", "cause"),
    [
        ([record(0, "de"), record(0, "de")], "de", "line 2: item 2: the id 'item-0' was already used on line 1"),
        ([record(0, "de"), record(1, "de", choices="Hund")], "de", "line 2: item 2: 'choices' must be a list"),
        ([record(0, "de", question={"a": 1})], "de", "the question must be text"),
        ([record(0, "de", question="\0")], "de", "NUL"),
        ([record(0, "de", id=None)], "de", "its 'id' is empty"),
        ([record(7, "de")], "de", "Its first id is 'item-7', and the first id of b is 'item-0'"),
        ([{"question": QUESTION, "choices": OPTIONS}], "de", "no column 'id'"),
        ([{"id": "item-0", "text": QUESTION}], "de", "no column 'question'"),
        ([record(0, "de")], "", "which language"),
        ([record(0, "de")], "en", "b is written in en"),
        ([record(0, "de")], "German", "not a language code"),
        ([translated_record(0)], "fr", "no translation into fr. Its languages are: de, ja"),
    ],
)
def test_a_bad_file_is_refused_whole(imported, upload, content, language, cause):
    imported([record(0), record(1)])
    with pytest.raises(CommandError, match=cause):
        upload(content, language=language)
    assert not Translation.objects.exists()


def test_a_dry_run_reports_what_the_upload_does_and_stores_nothing(imported, upload):
    imported([record(n) for n in range(7)])
    command("glossary", "b", "--language=de", "--require=piano=Flügel")
    upload([record(6, "de")])
    rows = [
        record(0, "de", choices=OPTIONS[:2]),
        record(1, "de", answer="Eine Trompete"),
        record(2, "de", choices=["Ein Hund", "ein  hund", ""]),
        record(4, "de", choices=[*OPTIONS, "Ein Pferd"]),
        record(9, "de"),
    ]
    preview = upload(rows, "--dry-run")
    assert Translation.objects.count() == 1
    result = upload(rows)
    assert preview | {"states": result["states"], "dry_run": False} == result
    expected = {"option-count": 2, "empty-option": 1, "options-collapsed": 1}
    assert result["findings"] == expected | {"key-differs": 1, "glossary": 1, "inconsistent": 1}
    assert (result["translations"], result["listed"]["unmatched"][0]["id"]) == (4, "item-9")
    assert (upload(rows)["unchanged"], Translation.objects.count()) == (4, 5)


@pytest.mark.parametrize("reviewers", [1, 2], ids=["applied", "waiting for another reviewer"])
def test_a_reviewers_edit_is_overwritten_only_when_asked(german, upload, reviewers):
    german(1)
    review_study("t", reviewers)
    Speaker("a").edit({1: "Ein Köter"})
    before, rows = said(), [record(0, "de", question="Welches Tier hört man?")]
    result = upload(rows)
    assert (result["kept_edits"], result["listed"]["kept_edits"][0]["id"], said()) == (1, "item-0", before)
    assert upload(rows, "--overwrite-edits")["changed"] == 1
    assert (said()[:2], state()) == (["Welches Tier hört man?", "Ein Hund"], "not-reviewed")


def test_an_edit_proposed_for_an_accepted_translation_is_kept_too(german, upload):
    german(1)
    review_study()
    Speaker("a").review()
    review_study("second", 2)
    Speaker("b", study="second").edit({1: "Ein Köter"})
    assert upload([record(0, "de", question="Wer ruft?")])["kept_edits"] == 1


def test_an_edit_proposed_in_a_deleted_study_holds_off_no_upload(german, upload):
    german(1)
    review_study("t", 2)
    Speaker("a").edit({1: "Ein Köter"})
    deleting.delete(COMMAND, Study.objects.get(), "t")
    assert upload([record(0, "de", question="Wer ruft?")])["kept_edits"] == 0


def test_what_a_reviewer_corrected_does_not_come_back_as_accepted(german, upload):
    german(1)
    review_study()
    Speaker("a").review()
    review_study("second")
    Speaker("b", study="second").edit({1: "Ein Köter"})
    upload([record(0, "de")], "--overwrite-edits")
    assert (said(), state()) == (ANIMAL["de"], "not-reviewed")


def test_a_file_made_for_an_older_source_does_not_pass_as_fresh(german, upload, imported):
    german()
    imported([record(0, question="Which pet can be heard?"), record(1)])
    assert (upload([record(0, "de"), record(1, "de")])["outdated"], state()) == (1, "stale")
    assert (upload([translated_record(0)], language="ja")["outdated"], state("ja")) == (1, "stale")
    unknown = translated_record(0, ANIMAL | {"en": MUSIC["en"]}, ("es",))
    assert upload([unknown], language="es")["outdated"] == 1
    assert not Translation.objects.filter(language="es").exists()

    assert (upload([translated_record(0)], "--as-current", language="ja")["changed"], state("ja")) == (
        1,
        "not-reviewed",
    )
    renewed = upload([record(0, "de", question="Welches Haustier ist zu hören?")])
    assert (state(), "does not say which text" in renewed["notes"][0]) == ("not-reviewed", True)
    assert (upload([record(0, "de")])["outdated"], said()[0]) == (1, "Welches Haustier ist zu hören?")


def test_an_upload_is_previewed_and_then_applied_once(german, admin):
    german(1)
    review_study()
    Speaker("a").edit({1: "Ein Köter"})
    file = SimpleUploadedFile("de.jsonl", as_lines([record(0, "de"), record(5, "de", id="<b>")]))
    url = admin.post("/benchmarks/b/translations/upload/", {"file": file, "language": "de", "dry_run": "on"}).url
    finish_jobs()
    page = admin.get(url).text
    assert (
        "Nothing is saved until you press Apply" in page,
        "&lt;b&gt;" in page,
        translation().get_absolute_url() in page,
    ) == (True,) * 3
    assert url in admin.get("/benchmarks/b/translations/").text
    for _ in range(2):
        admin.post(url, {"apply": "", "overwrite_edits": "on"})
        finish_jobs()
    assert (said(), translation().number, "1 changed" in admin.get(url).text) == (ANIMAL["de"], 3, True)


def test_a_refused_upload_says_why(imported, admin):
    imported([record(0)])
    url = "/benchmarks/b/translations/upload/"
    assert admin.post(url, {"file": SimpleUploadedFile("f.csv", b"a,b\n1,2\n"), "language": "en"}).status_code == 400
    job = admin.post(url, {"file": SimpleUploadedFile("f.csv", b"a,b\n1,2\n"), "language": "de"}).url
    finish_jobs()
    assert "f.csv: it has no column &#x27;id&#x27;" in admin.get(job).text
    assert Job.objects.get(kind="translations").state == "failed"


def test_an_import_counts_the_findings_of_translations_as_its_dry_run_does(tmp_path, admin):
    broken = ["Which animal can be heard?", "A dog", "", "None of these"]
    records = [
        translated_record(0, en=broken, de=[QUESTION, "", "", "Nichts davon"]),
        translated_record(1, MUSIC, de=["", *MUSIC["de"][1:]], ja=["", "ピアノ", "ﾋﾟｱﾉ", "どれでもない"]),
    ]
    put_media(tmp_path, ["clips/0.wav", "clips/1.wav"])
    (tmp_path / "f.jsonl").write_bytes(as_lines(records))
    findings = [
        command("import", tmp_path / "f.jsonl", "--name=b", *dry)["findings"] for dry in (["--dry-run"], []) * 2
    ]
    assert findings == [findings[0]] * 4
    assert (findings[0]["empty-option"], findings[0]["options-collapsed"]) == (2, 1)
    assert "An option or the question is empty: 3 translations" in admin.get("/benchmarks/b/").text


TABLES = {
    "f.csv": lambda n: {
        "id": f"item-{n}",
        **spread("en", "", n),
        "answer": "A",
        **spread("de", "_de", n),
        "answer_de": "AB"[n],
    },
    "both.csv": lambda n: {
        "id": f"item-{n}",
        **spread("en", "_en", n),
        "answer": "A",
        **spread("de", "_de", n),
        "answer_de": "AB"[n],
    },
    "f.jsonl": lambda n: (
        record(n)
        | {f"{name}_de": record(n, "de")[name] for name in ("question", "choices")}
        | {"answer_de": ("Ein Hund", "Eine Trompete")[n]}
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_suffixed_columns_come_in_with_a_benchmark_and_go_out_only_once_accepted(name, tmp_path, admin):
    data = (as_csv if name.endswith("csv") else as_lines)([TABLES[name](n) for n in range(2)])
    put_media(tmp_path, ["clips/0.wav", "clips/1.wav"])
    (tmp_path / name).write_bytes(data)
    assert command("import", tmp_path / name, "--name=b")["findings"] == {"key-differs": 1}
    assert (said(), said("de", 1)) == (ANIMAL["de"], MUSIC["de"])
    assert not Tag.objects.filter(name__endswith="_de").exists()
    assert admin.get("/api/v1/benchmarks/b/export/?all=1").content == data

    Benchmark.objects.update(source_is_sound=True)
    review_study()
    ann = Speaker("a")
    number = int(ann.next()["turns"][0]["text"] != QUESTION)
    ann.edit({1: "Anders, | neu"})
    assert command("import", tmp_path / name, "--name=b")["changed"] == 0
    command("export", "b", "--to", tmp_path / "out")
    assert "key-differs" not in command("import", tmp_path / "out" / name, "--name=again")["findings"]
    [back] = Translation.objects.filter(item__benchmark__name="again")
    assert (back.item.position, back.options["o0"]) == (number, "Anders, | neu")


def test_a_column_that_only_looks_suffixed_is_no_translation(tmp_path):
    (tmp_path / "f.json").write_text(json.dumps([record(0, question_id="q7", question_no=7, question_len=25)]))
    command("import", tmp_path / "f.json", "--name=b")
    assert (Translation.objects.count(), item().current.content.tags["question_id"]) == (0, "q7")
