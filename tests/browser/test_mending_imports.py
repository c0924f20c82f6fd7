from pathlib import Path

from playwright.sync_api import expect

from tests.support.files import mmau_record, put_media, write_benchmark

CASE = Path(__file__).parents[1] / "cases/blank-cells/items.csv"


def test_a_blank_clip_is_uploaded_and_an_unrelated_file_needs_the_name(site, visit, tmp_path):
    admin = visit(site.run("signin")["link"])
    put_media(tmp_path, ["robin.ogg", "trumpet.ogg", "brahms_strings.ogg", "concert-crowd.mp3", "whale.wav"])
    site.run("import", CASE, "--name=blanks", "--media", tmp_path)
    [(blank,)] = site.query("SELECT item_id FROM annotation_finding WHERE code = 'blank-clip'")
    admin.goto(f"{site.url}/items/{blank}/edit/")
    admin.get_by_label("Upload the clip").set_input_files(tmp_path / "whale.wav")
    admin.get_by_label("Reason").fill("The cell was blank")
    admin.get_by_role("button", name="Save").click()
    expect(admin.get_by_text("Saved as revision 2.")).to_be_visible()
    assert site.query(f"SELECT code FROM annotation_finding WHERE item_id = {blank}") == []

    admin.goto(f"{site.url}/benchmarks/blanks/new-version/")
    admin.get_by_label("Benchmark file").set_input_files(write_benchmark(tmp_path / "other", [mmau_record(0)]))
    admin.get_by_role("button", name="Compare").click()
    expect(admin.get_by_role("alert")).to_contain_text("would remove 5 of the 5 items")
    admin.get_by_label("type the benchmark's name").fill("blanks")
    admin.get_by_role("button", name="Apply this version").click()
    expect(admin.get_by_role("button", name="Apply this version")).to_have_count(0)
    expect(admin.get_by_text("1 added, 0 changed, 5 removed")).to_be_visible()
    assert site.query(f"SELECT is_removed FROM annotation_item WHERE id = {blank}") == [(True,)]
