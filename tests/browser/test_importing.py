import pytest
from playwright.sync_api import expect

from tests.support.files import earmark_record, mmau_record, put_media, write_benchmark, zip_of
from tests.support.layouts import as_csv

ITEMS = "SELECT i.id FROM annotation_item i JOIN annotation_benchmark b ON b.id = benchmark_id WHERE name = 'versioned'"


@pytest.fixture
def admin(site, visit):
    return visit(site.run("signin")["link"])


def test_a_tables_columns_are_mapped_and_previewed_before_it_is_imported(site, admin, tmp_path):
    notes = {"A": "G", "B": "A", "C": "D", "D": "E"}
    rows = [
        {"Wording": f"Which note ends take {n}?", "File": f"{n}.wav", **notes, "Answer": "D", "Set": "piano"}
        for n in range(5)
    ]
    put_media(tmp_path / "in", [row["File"] for row in rows])
    (tmp_path / "in/notes.csv").write_bytes(as_csv(rows, ";"))
    (tmp_path / "notes.zip").write_bytes(zip_of(tmp_path / "in"))
    admin.goto(f"{site.url}/import/")
    admin.get_by_label("Benchmark file").set_input_files(tmp_path / "notes.zip")
    admin.get_by_role("button", name="Import").click()

    expect(admin.get_by_role("alert")).to_contain_text("Which column is the question?")
    admin.get_by_label("Wording").select_option("question")
    admin.get_by_role("button", name="Preview").click()
    expect(admin.get_by_role("alert")).to_contain_text("could be an option's text")
    admin.get_by_label("How the right answer is written").select_option("text")
    admin.get_by_role("button", name="Preview").click()
    expect(admin.get_by_text("Key: C")).to_have_count(3)
    admin.get_by_role("button", name="Play", exact=True).first.click()
    expect(admin.locator("ear-player").first).to_contain_class("is-heard")
    assert site.query("SELECT 1 FROM annotation_benchmark WHERE name = 'notes'") == []

    admin.get_by_role("button", name="Import").click()
    expect(admin.get_by_role("heading", name="notes")).to_be_visible()
    site.run("export", "notes", "--all", "--to", tmp_path / "out")
    assert (tmp_path / "out/notes.csv").read_bytes() == as_csv(rows, ";")


def test_a_new_version_is_shown_before_it_applies_and_its_clash_is_settled(site, admin, tmp_path):
    site.run("import", write_benchmark(tmp_path / "old", 3), "--name=versioned")
    [(first,)] = site.query(f"{ITEMS} AND source_id = 'item-0'")
    admin.goto(f"{site.url}/items/{first}/edit/")
    admin.get_by_label("Question").fill("Which sound is first?")
    admin.get_by_label("Reason").fill("Clearer")
    admin.get_by_role("button", name="Save").click()
    records = [mmau_record(0, question="What comes first?"), mmau_record(1, answer="odd 1"), mmau_record(3)]
    path = write_benchmark(tmp_path / "new", records, media=False)
    admin.goto(f"{site.url}/benchmarks/versioned/new-version/")
    admin.get_by_label("Benchmark file").set_input_files(path)
    admin.get_by_role("button", name="Compare").click()

    expect(admin.get_by_role("heading", name="1 added, 1 changed, 1 removed, 1 in conflict")).to_be_visible()
    expect(admin.locator("ins")).to_have_text(["What comes first?", "C. odd 1"])
    assert site.query(f"{ITEMS} AND is_removed") == []

    admin.get_by_role("button", name="Apply this version").click()
    admin.get_by_role("link", name="Settle the conflicts").click()
    admin.get_by_role("button", name="Take the file's").click()
    expect(admin.get_by_text("item-0 now follows the file.")).to_be_visible()
    site.run("export", "versioned", "--all", "--to", tmp_path / "out")
    assert (tmp_path / "out/bench.json").read_bytes() == path.read_bytes()


def test_a_second_source_with_the_same_ids_is_added_and_exported_in_its_own_format(site, admin, tmp_path):
    site.run("import", write_benchmark(tmp_path / "first", 2), "--name=merged")
    path = write_benchmark(tmp_path / "more", [earmark_record(number) for number in range(3)])
    (tmp_path / "more.zip").write_bytes(zip_of(path.parent))

    def offer(prefix):
        admin.goto(f"{site.url}/benchmarks/merged/")
        admin.get_by_role("link", name="Add a source").click()
        admin.get_by_label("Benchmark file").set_input_files(tmp_path / "more.zip")
        admin.get_by_label("Name of the source").fill("more")
        admin.get_by_label("Prefix for its ids").fill(prefix)
        admin.get_by_role("button", name="Preview").click()

    offer("")
    expect(admin.get_by_role("alert")).to_contain_text("already has 2 items with an id from this file")
    offer("more/")
    expect(admin.get_by_role("heading", name="3 added, 0 changed, 0 removed")).to_be_visible()
    admin.get_by_role("button", name="Add this source").click()
    admin.get_by_role("link", name="Open the benchmark").click()
    admin.get_by_role("link", name="Sources (2)").click()
    admin.get_by_role("link", name="Export more").click()
    expect(admin.get_by_role("link", name="3 items").first).to_be_visible()
    download = admin.request.get(f"{site.url}/api/v1/benchmarks/merged/export/?all=1&selection=source%3Dmore")
    assert download.body() == path.read_bytes()
