import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Finding, Study
from tests.site.helpers.driving import Annotator, command, item
from tests.site.helpers.pages import crawl
from tests.support.files import mmau_record, write_benchmark


def listed(admin, **query):
    return [row.source_id for row in admin.get("/benchmarks/b/items/", query).context["page"]]


def test_items_can_be_searched_and_filtered(imported, admin):
    imported(
        [mmau_record(0, question="Wo ist die STRAẞE?"), mmau_record(1, answer="no"), mmau_record(2, question="100%")]
    )
    assert listed(admin, q="strasse wo") == ["item-0"]
    assert listed(admin, q="%") == listed(admin, q="2.wav") == ["item-2"]
    assert listed(admin, status="blocked") == listed(admin, finding="key-not-in-options") == ["item-1"]
    assert listed(admin, tag='["task", "speech"]') == ["item-2"]
    assert admin.get("/benchmarks/b/items/", {"q": "\0"}).status_code == 400


def test_an_edit_mends_a_finding_and_shows_in_the_history(imported, admin, edit):
    imported([mmau_record(0, answer="nowhere")])
    edit({"option-new": "nowhere", "key": "new", "turn-0": "Where?"})
    assert not Finding.objects.exists()
    assert listed(admin, q="where?") == ["item-0"]
    page = admin.get(f"/items/{item().pk}/").text
    assert all(text in page for text in ("Revision 2", "Typo", ">Question 0?</del>", ">Where?</ins>", "Option E added"))


def test_a_browsers_line_breaks_are_no_edit(imported, edit, exported):
    imported([mmau_record(0, question=" Two\nlines ")])
    edit({"turn-0": " Two\r\nlines ", "key": "o1"})
    assert exported("all=1") == [mmau_record(0, question=" Two\nlines ", answer="wrong 0")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"base": 0}, "Someone changed"), ({"file-0": SimpleUploadedFile("x.wav", b"text")}, "x.wav cannot be used")],
)
def test_a_refused_edit_keeps_what_was_typed(imported, edit, fields, message):
    imported()
    page = edit({"turn-0": "Long work", **fields}, expect=400).text
    assert (message in page, "Long work" in page, item().revision.number) == (True, True, 1)


def test_users_text_stays_text_on_every_page(admin, tmp_path):
    nasty = "<img src=x> \"' & {{7}} %s ?#"
    record = mmau_record(0, id=nasty, question=nasty, choices=[nasty, "wrong"], answer=nasty, **{nasty: nasty})
    command("import", write_benchmark(tmp_path, [record]), "--name", nasty)
    command("study", nasty, "--benchmark", nasty, "--kind=baseline", "--sample=1")
    Study.objects.update(stratified_by=nasty)
    command("invite", nasty, nasty)
    ann = Annotator(nasty, nasty)
    ann.study = re.sub(r"\W", lambda match: f"%{ord(match[0]):02X}", nasty)
    ann.answer("wrong", flag=True, note=nasty, listening=[{"heard": 1}])
    pages = crawl(admin)
    assert len(pages) > 15
    assert [url for url, page in pages.items() if "<img src=x>" in page] == []


def test_an_edit_that_the_format_cannot_hold_is_refused(admin, tmp_path):
    (tmp_path / "t.csv").write_text("id,question,A,B,answer\nitem-0,What?,dog,cat,dog\n")
    command("import", tmp_path / "t.csv", "--name=b")
    reply = admin.post(f"/items/{item().pk}/edit/", {"base": 1, "reason": "More", "option-new": "cow"})
    assert (reply.status_code, "cannot hold that edit" in reply.text, item().revision.number) == (400, True, 1)
