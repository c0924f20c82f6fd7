"""Files that come back with one source's own ids, which another source has too."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Benchmark, Item, Output, Revision, Translation, Verdict
from tests.site.helpers.driving import command
from tests.site.helpers.importing import work
from tests.support.files import mmau_record, png_bytes, write_benchmark, zip_bytes
from tests.support.pictured import pictured_record

AMBIGUOUS = r"fit the sources bench and two equally well.*--source"


def theirs(number):
    return mmau_record(number, question=f"Other {number}?", audio_id=f"./clips/other-{number}.wav")


@pytest.fixture(params=["x/", "x-"])
def prefix(request, imported, tmp_path):
    imported(3)
    path = write_benchmark(tmp_path / "two", list(map(theirs, range(3))))
    command("import", path, "--name=b", "--add", "--source=two", f"--prefix={request.param}")
    return request.param


@pytest.fixture
def rows(tmp_path):
    def write(records, *columns, **more):
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(json.dumps({c: each[c] for c in columns} | more) + "\n" for each in records))
        return path

    return write


def answered(run="m"):
    return sorted(Output.objects.filter(run__name=run).values_list("item__source_id", flat=True))


@pytest.mark.parametrize("columns", [("id", "question"), ("id", "audio_id"), ("question",)])
def test_outputs_join_the_source_that_their_questions_or_clips_show(prefix, rows, columns):
    for run, record, start in (("m", theirs, prefix), ("n", mmau_record, "")):
        command("outputs", "b", rows(map(record, range(3)), *columns, response="A"), "--name", run)
        assert answered(run) == [f"{start}item-{n}" for n in range(3)]


@pytest.mark.parametrize("columns", [("id",), ()])
def test_outputs_that_fit_two_sources_are_refused_until_one_is_named(prefix, rows, columns):
    path = rows(map(theirs, range(3)), *columns, response="A")
    with pytest.raises(CommandError, match=AMBIGUOUS):
        command("outputs", "b", path, "--name=m")
    for source, start in (("two", prefix), ("bench", "")):
        command("outputs", "b", path, "--name", source, "--source", source)
        assert answered(source) == [f"{start}item-{n}" for n in range(3)]


def test_outputs_with_the_whole_ids_need_no_source(prefix, rows):
    ids = sorted(Item.objects.values_list("source_id", flat=True))
    command("outputs", "b", rows([{"id": each} for each in ids], "id", response="A"), "--name=m")
    assert answered() == ids


def test_a_file_is_not_shared_between_two_sources(imported, rows, tmp_path):
    imported(2)
    command("import", write_benchmark(tmp_path / "two", 3), "--name=b", "--add", "--prefix=x/")
    command("outputs", "b", rows(map(theirs, range(3)), "id", response="A"), "--name=m")
    assert answered() == ["x/item-0", "x/item-1", "x/item-2"]


def test_a_bundle_shows_the_source(prefix, rows, tmp_path):
    Benchmark.objects.update(source_is_sound=True)
    command("release", "b")
    command("export", "b", "--release=1", "--source=two", "--to", tmp_path / "out")
    key = Benchmark.objects.get().bundles.latest("built_at").key
    command("outputs", "b", rows(map(theirs, range(3)), "id", response="A"), "--name=m", "--bundle", key)
    assert answered() == [f"{prefix}item-{n}" for n in range(3)]


def test_verdicts_get_their_source_in_the_browser(prefix, rows, admin):
    file = SimpleUploadedFile("v.jsonl", rows([theirs(0)], "id", response="A", verdict="correct").read_bytes())
    page = "/benchmarks/b/models/add/"
    assert 'name="source"' in admin.get(page).text
    admin.post(page, {"file": file, "name": "m", "source": "two"})
    work()
    assert list(Verdict.objects.values_list("output__item__source_id", flat=True)) == [f"{prefix}item-0"]


def test_translations_go_to_the_source_that_their_clips_or_questions_show(prefix, rows):
    command("translations", "b", rows([theirs(0)], "id", "audio_id", question="Frage?"), "--language=de")
    command("translations", "b", rows([theirs(1)], "id", "question", question_es="¿Otra?"))
    command("translations", "b", rows([mmau_record(2)], "id", "question", question_ms="Soalan?"))
    found = dict(Translation.objects.values_list("language", "item__source_id"))
    assert found == {"de": f"{prefix}item-0", "es": f"{prefix}item-1", "ms": "item-2"}


def test_a_list_of_ids_needs_its_source(prefix, tmp_path, admin):
    (path := tmp_path / "ids.txt").write_text("item-1\n")
    export = ("export", "b", "--all", "--ids", path, "--to", tmp_path / "out")
    with pytest.raises(CommandError, match=AMBIGUOUS):
        command(*export)
    for flag, record in (("--source=two", theirs), ("--source=bench", mmau_record), ("--only=source=two", theirs)):
        command(*export, flag)
        assert json.loads((tmp_path / "out/bench.json").read_text()) == [record(1)]
    page = admin.post("/benchmarks/b/items/choose/", {"ids": "item-1", "source": "two"}, follow=True)
    assert "Other 1?" in page.text
    assert "Question 1?" not in page.text


def test_an_image_replaces_that_of_one_source_only(imported, tmp_path):
    imported([pictured_record(0)])
    path = write_benchmark(tmp_path / "two", [pictured_record(0)])
    command("import", path, "--name=b", "--add", "--source=two", "--prefix=x/")
    (upload := tmp_path / "new.zip").write_bytes(zip_bytes({"images/0/cat.png": png_bytes("new")}))
    assert "of the source bench and one of the source two" in json.dumps(command("images", "b", upload))
    upload.write_bytes(zip_bytes({"two/images/0/cat.png": png_bytes("new")}))
    command("images", "b", upload)
    assert list(Revision.objects.filter(number=2).values_list("item__source_id", flat=True)) == ["x/item-0"]
