"""A benchmark that is merged from several files."""

import csv
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Benchmark, Finding, Item, Revision, Translation
from tests.site.helpers.driving import Annotator, add_study, command, item
from tests.site.helpers.importing import counts, steer, work
from tests.support.files import earmark_record, mmau_record, wav_bytes, write_benchmark, zip_of

TABLE = "id,audio,question,A,B,answer\r\n{0}1,clips/0.wav,Which bird?,owl,crow,B\r\n"
TABLE += "{0}2,clips/1.wav,Which tool?,saw,drill,A\r\n"


@pytest.fixture
def table(tmp_path):
    """A CSV file whose clips have the paths of the first source's, and other sounds."""

    def write(text="", folder="table", *, media=True):
        (tmp_path / folder / "clips").mkdir(parents=True, exist_ok=True)
        for number in range(2 * media):
            (tmp_path / folder / f"clips/{number}.wav").write_bytes(wav_bytes(f"{folder} {number}"))
        (path := tmp_path / folder / "ours.csv").write_bytes((text or TABLE.format("t")).encode())
        return path

    return write


@pytest.fixture
def merged(imported, table):
    imported(3)
    return command("import", table(), "--name=b", "--add")


def ids():
    rows = list(Item.objects.present().order_by("position").values_list("position", "source_id"))
    assert [position for position, _ in rows] == list(range(len(rows)))
    return [name for _, name in rows]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def clip_of(name):
    return Item.objects.get(source_id=name).current.content.assets()


def test_a_file_of_another_format_is_added_with_a_tag(merged):
    assert (counts(merged), merged["format"], merged["tags"]) == ((2, 0, 0, 0), "table", {"source": "ours"})
    assert ids() == ["item-0", "item-1", "item-2", "t1", "t2"]
    assert (Revision.objects.count(), len(set(Item.objects.values_list("group_number")))) == (5, 5)
    assert add_study("s", 1, "--only=source=ours")["units"] == 2
    assert add_study("t", 1, "--source=bench")["units"] == 3


def test_added_items_join_an_open_study(study, table):
    study(1, 1)
    command("import", table(), "--name=b", "--add")
    ann, asked = Annotator("a"), []
    while (seat := ann.next())["seat"]:
        asked.append(ann.post(seat, choice=0).status_code)
    assert asked == [200] * 3


def test_equal_ids_are_refused_or_prefixed(imported, table, tmp_path):
    imported(3)
    path = table(TABLE.format("item-"))
    with pytest.raises(
        CommandError, match=r"already has 2 items with an id from this file, such as 'item-1'.*--prefix"
    ):
        command("import", path, "--name=b", "--add")
    assert (len(ids()), len(Benchmark.objects.get().sources)) == (3, 1)
    command("import", path, "--name=b", "--add", "--prefix=x/")
    assert ids()[3:] == ["x/item-1", "x/item-2"]
    # Both sources have these ids, and the record that is unchanged tells them apart.
    path.write_bytes(path.read_bytes().replace(b"bird", b"animal"))
    assert counts(command("import", path, "--name=b")) == (0, 1, 0, 0)
    assert item(1).current.content.question == "Question 1?"
    command("export", "b", "--all", "--source=ours", "--to", tmp_path / "out")
    assert (tmp_path / "out/ours.csv").read_bytes() == path.read_bytes()


def test_files_without_ids_are_numbered_apart(table):
    text = "".join(line.partition(",")[2] for line in TABLE.splitlines(keepends=True))
    command("import", table(text), "--name=b", "--add")
    command("import", table(text.replace("Which", "What"), "second"), "--name=b", "--add")
    assert ids() == ["1", "2", "ours-2/1", "ours-2/2"]


def test_a_new_version_of_one_source_leaves_the_other_alone(merged, table, tmp_path):
    theirs = list(Item.objects.filter(source_number=2).values_list("pk", "revision", "source", "is_removed"))
    records = [mmau_record(0, question="New?"), mmau_record(2), mmau_record(3), mmau_record(4)]
    assert counts(command("import", write_benchmark(tmp_path / "v2", records), "--name=b")) == (2, 1, 1, 0)
    assert list(Item.objects.filter(source_number=2).values_list("pk", "revision", "source", "is_removed")) == theirs
    assert ids() == ["item-0", "item-2", "item-3", "item-4", "t1", "t2"]
    # Without its media, the table keeps its own clips and not the others' at the same paths.
    before = clip_of("t1")
    changed = table(TABLE.format("t").replace("bird", "call"), "v3", media=False)
    assert counts(command("import", changed, "--name=b")) == (0, 1, 0, 0)
    assert clip_of("t1") == before != clip_of("item-0")
    assert Item.objects.get(source_id="t1").current.content.tags == {"source": "ours"}


def test_a_file_that_fits_no_source_or_takes_anothers_id_is_refused(merged, table):
    with pytest.raises(CommandError, match=r"fit none of them.*--source\): bench, ours.*--add"):
        command("import", table(TABLE.format("u"), "next"), "--name=b")
    with pytest.raises(CommandError, match="'item-2' in the source bench"):
        command("import", table(TABLE.format("t").replace("t2", "item-2"), "next"), "--name=b", "--source=ours")
    assert len(ids()) == 5


def test_missing_media_is_never_taken_from_another_source(imported, table, tmp_path):
    imported(2)
    assert command("import", table(media=False), "--name=b", "--add")["findings"]["missing-media"] == 2
    command("import", table(TABLE.format("u"), "third", media=False), "--name=b", "--add", "--source=third")
    folder = table().parent
    with pytest.raises(CommandError, match=r"Several sources lack media.*ours, third"):
        command("media", "b", folder)
    assert command("media", "b", folder, "--source=ours")["changed"] == 2
    assert (len(clip_of("t1") - clip_of("item-0")), clip_of("u1")) == (1, set())


def test_a_question_that_two_sources_have_is_a_duplicate_in_the_later_one(imported, tmp_path):
    imported(3)
    path = write_benchmark(tmp_path / "more", [mmau_record(0, id="copy"), mmau_record(7)])
    command("import", path, "--name=b", "--add")
    twins = Finding.objects.filter(code="duplicate-item").values_list("item__source_id", flat=True)
    assert list(twins.all()) == ["copy"]
    imported([mmau_record(1), mmau_record(2), mmau_record(7, id="first")])
    assert list(twins.all()) == ["item-7"]


@pytest.mark.parametrize("frozen", [False, True])
def test_each_source_exports_in_its_own_format_and_all_together_in_earmarks(merged, tmp_path, table, frozen):
    Benchmark.objects.update(source_is_sound=True)
    originals = {"bench": tmp_path / "b/bench.json", "ours": tmp_path / "table/ours.csv"}
    flags = ["--release=1"] * frozen
    if frozen:
        command("release", "b")
        command(
            "import", write_benchmark(tmp_path / "v2", [earmark_record(n) for n in range(3)]), "--name=b", "--confirm=b"
        )
        command("import", table(TABLE.format("u"), "third"), "--name=b", "--add")
    for name, path in originals.items():
        assert command("export", "b", "--source", name, "--to", tmp_path / f"out-{name}", *flags)["files"] == [
            path.name
        ]
        for file in (path.name, "clips/0.wav"):
            assert (tmp_path / f"out-{name}" / file).read_bytes() == (path.parent / file).read_bytes()
    assert command("export", "b", "--only=source=ours", "--to", tmp_path / "tagged", *flags)["files"] == ["ours.csv"]
    assert command("export", "b", "--to", tmp_path / "all", *flags)["files"] == ["b.earmark.jsonl"]
    clips = {record["id"]: record["turns"][0]["media"][0] for record in lines(tmp_path / "all/b.earmark.jsonl")}
    assert (clips["item-0"], clips["t1"], len(clips)) == ("bench/clips/0.wav", "ours/clips/0.wav", 5)
    for name, path in originals.items():
        assert (tmp_path / "all" / name / "clips/0.wav").read_bytes() == (path.parent / "clips/0.wav").read_bytes()


def test_an_edited_item_exports_without_the_tags_of_the_import(imported, tmp_path, edit):
    imported(1)
    path = write_benchmark(tmp_path / "more", [mmau_record(5, source="radio"), mmau_record(6, source="tv")])
    result = command("import", path, "--name=b", "--add", "--tag=source=more", "--tag=batch=2")
    assert "has its own values for the tag 'source'" in result["notes"][-1]
    edit({"turn-0": "Better?"}, 5)
    command("export", "b", "--all", "--only=source=more", "--to", tmp_path / "out")
    assert (tmp_path / "out/bench.json").read_text() == path.read_text().replace("Question 5?", "Better?")


def test_a_hidden_split_holds_every_sources_own_clips_and_no_key(merged, tmp_path):
    command("export", "b", "--all", "--withhold-keys", "--keep=source", "--to", tmp_path / "all")
    records = lines(tmp_path / "all/b.earmark.jsonl")
    clips = {(tmp_path / "all" / record["turns"][0]["media"][0]).read_bytes() for record in records}
    assert (len(clips), any("answer" in record or "ours/" in json.dumps(record) for record in records)) == (5, False)
    assert [record.get("tags") for record in records].count({"source": "ours"}) == 2
    command("export", "b", "--all", "--withhold-keys", "--source=ours", "--to", tmp_path / "one")
    rows = csv.DictReader((tmp_path / "one/ours.csv").read_text().splitlines())
    assert [row.get("answer", "") for row in rows] == ["", ""]


@pytest.mark.parametrize("flags", [[], ["--all"], ["--as=earmark"], ["--source=bench"], ["--release=1"]])
@pytest.mark.parametrize("sources", [1, 2])
def test_importing_earmarks_own_export_changes_nothing(imported, table, edit, decide, tmp_path, flags, sources):
    imported(5)
    if sources == 2:
        command("import", table(), "--name=b", "--add")
    Benchmark.objects.update(source_is_sound=True)
    edit({"turn-0": "Edited?"}, 0)
    edit({"tag-0": "birds"}, 1)
    decide("drop", 2)
    if "--release=1" in flags:
        command("release", "b")
    [name] = command("export", "b", "--to", tmp_path / "out", *flags)["files"]
    edit({"turn-0": "Edited again?"}, 0)
    before = list(Item.objects.order_by("pk").values()), Benchmark.objects.get().sources
    for path in (tmp_path / "out", tmp_path / "out" / name):
        assert counts(command("import", path, "--name=b")) == (0, 0, 0, 0)
    assert (list(Item.objects.order_by("pk").values()), Benchmark.objects.get().sources) == before


def test_a_changed_export_is_a_version_that_does_not_conflict_with_the_edits_in_it(imported, edit, tmp_path):
    imported(3)
    edit({"turn-0": "Edited?"}, 0)
    command("export", "b", "--all", "--to", tmp_path / "out")
    edit({"turn-0": "Edited again?"}, 0)
    path = tmp_path / "out/bench.json"
    path.write_text(path.read_text().replace("Question 1?", "By hand?"))
    assert counts(command("import", path, "--name=b")) == (0, 1, 0, 0)
    assert [item(n).current.content.question for n in range(2)] == ["Edited again?", "By hand?"]


def test_an_export_can_be_forced_in_and_an_old_file_is_not_taken_for_one(imported, decide, tmp_path):
    imported(3)
    command("export", "b", "--all", "--to", tmp_path / "same")
    decide("drop", 2)
    command("export", "b", "--all", "--to", tmp_path / "out")
    assert counts(command("import", tmp_path / "out", "--name=b", "--even-if-exported")) == (0, 0, 1, 0)
    assert counts(command("import", tmp_path / "b/bench.json", "--name=b")) == (1, 0, 0, 0)


def test_a_source_is_added_and_gets_a_new_version_in_the_browser(imported, admin, tmp_path):
    imported(2)

    def send(page, records, **fields):
        archive = SimpleUploadedFile("more.zip", zip_of(write_benchmark(tmp_path / "more", records).parent))
        url = admin.post(f"/benchmarks/b/{page}/", {"data_file": archive, **fields}).url
        work()
        return steer(admin, url, digest=admin.get(url).context["job"].result["digest"]).text

    assert "2 added, 0 changed, 0 removed" in send(
        "sources", [earmark_record(0), earmark_record(1)], source="More", id_prefix="m/"
    )
    assert "0 added, 1 changed, 0 removed" in send(
        "new-version", [earmark_record(0), earmark_record(1, answer=1)], source="More"
    )
    assert ids() == ["item-0", "item-1", "m/item-0", "m/item-1"]
    assert [(source.name, count) for source, count in admin.get("/benchmarks/b/sources/").context["sources"]] == [
        ("bench", 2),
        ("More", 2),
    ]
    assert admin.get("/benchmarks/b/items/?source=More").context["page"].paginator.count == 2


def test_a_translation_of_one_source_never_goes_to_anothers_item_with_the_same_id(imported, admin, tmp_path):
    imported(1)
    command("import", write_benchmark(tmp_path / "m", 2), "--name=b", "--add", "--prefix=x/", "--source=two")
    path = write_benchmark(tmp_path / "de", [mmau_record(0, question="Frage 0?")], media=False)
    with pytest.raises(CommandError, match=r"'item-0', fit the sources bench and two equally.*--source"):
        command("translations", "b", path, "--language=de")
    command("translations", "b", path, "--language=de", "--source=two")
    file = SimpleUploadedFile(path.name, path.read_bytes())
    page = "/benchmarks/b/translations/upload/"
    assert 'name="source"' in admin.get(page).text
    admin.post(page, {"file": file, "language": "es", "source": "bench"})
    work()
    path.write_text(path.read_text().replace("item-0", "x/item-1"))
    command("translations", "b", path, "--language=ms")
    found = dict(Translation.objects.values_list("language", "item__source_id"))
    assert found == {"de": "x/item-0", "es": "item-0", "ms": "x/item-1"}
