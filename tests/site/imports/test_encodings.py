"""Text is UTF-8, or what its byte-order mark says, or what the user names. Nothing else is guessed."""

from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Benchmark, Item, Job, Study
from annotation.services.operations import worker
from annotation.services.studies.quality import safeguards
from tests.site.helpers.driving import command, item
from tests.support.files import mmau_record, wav_bytes, write_benchmark, zip_bytes

CASES = Path(__file__).parents[2] / "cases" / "code-pages"
TABLES = {
    "translations": "id,question,choices\nitem-0,Které zvíře?,Kočka|Pták|Včela|Kůň\n",
    "glossary": "source,target\ncat,Kočka\n",
    "outputs": "id,response\nitem-0,Kočka\n",
    "agreement": "item,rater,label\n1,a,Kočka\n1,b,Kočka\n2,a,Pes\n2,b,Pes\n",
}


def work():
    while worker.run_waiting_jobs():
        pass


def upload(name, text):
    return SimpleUploadedFile(name, text.encode("cp1250"))


def options_of(source_id):
    return [option.text for option in Item.objects.get(source_id=source_id).current.content.options]


def windows_zip(name, encoding, data):
    """A zip whose one name is in a code page, with no flag that says so."""
    spelled = name.encode(encoding)
    return zip_bytes({"x" * len(spelled): data}).replace(b"x" * len(spelled), spelled)


@pytest.mark.parametrize(
    ("file", "encoding", "options"),
    [
        ("turkish-cp1254.csv", "cp1254", ["Kuş", "Kurbağa", "Keçi"]),
        ("czech-cp1250.csv", "cp1250", ["Pták", "Kočka", "Včela"]),
    ],
)
def test_a_code_page_is_refused_until_it_is_named(file, encoding, options):
    with pytest.raises(CommandError, match=r"line 2: .*not UTF-8.*--encoding"):
        command("import", CASES / file, "--name=b")
    assert not Benchmark.objects.exists()
    command("import", CASES / file, "--name=b", "--encoding", encoding)
    assert options_of("q2") == options


@pytest.mark.parametrize(
    "words",
    [
        "translations b {} --language=cs",
        "glossary b {} --language=cs",
        "outputs b {} --name=r",
        "agreement {} --level=nominal",
    ],
)
def test_every_command_refuses_a_code_page_until_it_is_named(imported, tmp_path, words):
    imported()
    path = tmp_path / "f.csv"
    path.write_bytes(TABLES[words.split()[0]].encode("cp1250"))
    arguments = [word.format(path) for word in words.split()]
    with pytest.raises(CommandError, match=r"f.csv, line 2: .*not UTF-8.*--encoding"):
        command(*arguments)
    with pytest.raises(CommandError, match="There is no encoding 'punycode'"):
        command(*arguments, "--encoding=punycode")
    assert command(*arguments, "--encoding=cp1250")


def test_instructions_and_consent_are_refused_in_a_code_page_until_it_is_named(imported, tmp_path):
    imported()
    (path := tmp_path / "text.md").write_bytes("Kočka".encode("cp1250"))
    for arguments in (
        ("study", "s", "--benchmark=b", "--kind=baseline", "--instructions", path),
        ("safeguards", "s", "--consent", path),
    ):
        with pytest.raises(CommandError, match=r"text.md, line 1: .*not UTF-8.*--encoding"):
            command(*arguments)
        command(*arguments, "--encoding=cp1250")
    assert safeguards.settings_of(Study.objects.get()).consent.markdown == "Kočka"


def test_an_import_in_the_browser_shows_each_reading_and_goes_on_with_the_chosen_one(admin):
    data = SimpleUploadedFile("t.csv", (CASES / "turkish-cp1254.csv").read_bytes())
    page = admin.post("/import/", {"data_file": data, "name": "b"}).url
    work()
    shown = admin.get(page).text
    assert all(word in shown for word in ("Bağlama", "Baðlama", 'value="cp1254"'))
    assert "--encoding" not in shown
    assert admin.post(page, {"encoding": "no such"}).status_code == 400
    assert admin.post(page, {"encoding": ""}).status_code == 400
    admin.post(page, {"encoding": "ascii"})
    work()
    assert "not ASCII" in admin.get(page).text
    admin.post(page, {"encoding_choice": "cp1254", "encoding": ""})
    work()
    assert "Kurbağa" in admin.get(page).text


@pytest.mark.parametrize(
    ("page", "table", "fields"),
    [("translations/upload", "translations", {"language": "cs"}), ("models/add", "outputs", {"name": "r"})],
)
def test_other_uploads_wait_for_their_encoding_too(imported, admin, page, table, fields):
    imported()
    page = admin.post(f"/benchmarks/b/{page}/", {"file": upload("f.csv", TABLES[table]), **fields}).url
    work()
    assert "Kočka" in admin.get(page).text
    admin.post(page, {"encoding_choice": "cp1250"})
    work()
    assert set(Job.objects.values_list("state", flat=True)) == {Job.State.DONE}


def test_a_form_that_keeps_no_upload_shows_the_readings_in_itself(imported, admin):
    imported()
    for page, field, table, fields in [
        ("/benchmarks/b/glossary/cs/", "file", "glossary", {"upload": ""}),
        ("/agreement/", "ratings", "agreement", {"level": "nominal"}),
    ]:
        refused = admin.post(page, {field: upload("f.csv", TABLES[table]), **fields})
        assert (refused.status_code, "Kočka" in refused.text, "Koèka" in refused.text) == (400, True, True)
        chosen = {field: upload("f.csv", TABLES[table]), "encoding_choice": "cp1250", **fields}
        taken = admin.post(page, chosen, follow=True)
        assert (taken.status_code, "Kočka" in taken.text, "Koèka" in taken.text) == (200, True, False)


def test_a_zips_names_have_an_encoding_apart_from_the_data_files(tmp_path):
    path = write_benchmark(tmp_path, [mmau_record(0, audio_id="kočka.wav", question="Kočka?")], media=False)
    path.write_text(path.read_text().replace("\\u010d", "č"), encoding="utf-8")
    (tmp_path / "m.zip").write_bytes(windows_zip("kočka.wav", "cp852", wav_bytes()))
    arguments = ("import", path, "--name=b", "--media", tmp_path / "m.zip")
    with pytest.raises(CommandError, match=r"m.zip: .*not UTF-8.*--zip-encoding"):
        command(*arguments)
    assert "missing-media" not in command(*arguments, "--zip-encoding=cp852")["findings"]
    assert item().current.content.question == "Kočka?"


def test_added_media_waits_for_the_encoding_of_its_names(imported, admin, tmp_path):
    imported([mmau_record(0, audio_id="kočka.wav")], media=False)
    packed = windows_zip("kočka.wav", "cp852", wav_bytes())
    page = admin.post("/benchmarks/b/add-media/", {"archive": SimpleUploadedFile("m.zip", packed)}).url
    work()
    assert "kočka.wav" in admin.get(page).text
    admin.post(page, {"encoding_choice": "cp852"})
    work()
    assert "Added media to 1 item" in admin.get(page).text


def test_a_table_in_a_code_page_does_not_lose_to_a_sample_beside_it(tmp_path):
    (tmp_path / "items.csv").write_bytes((CASES / "czech-cp1250.csv").read_bytes())
    (tmp_path / "sample.csv").write_text("id,question,A,B,answer\nq1,Which?,x,y,A\n")
    with pytest.raises(CommandError, match=r"items.csv, line 2: .*--encoding"):
        command("import", tmp_path, "--name=b")
