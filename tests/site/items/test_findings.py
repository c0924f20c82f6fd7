from annotation.models import Decision
from annotation.services.items import browsing
from tests.site.helpers.driving import Annotator, command, item, status, vote
from tests.support.files import mmau_record


def counts():
    return browsing.finding_counts(item().benchmark)


def listed(admin, code):
    return admin.get("/benchmarks/b/items/", {"finding": code}).context["page"].paginator.count


def test_mmau_has_nine_items_that_its_scorer_cannot_tell_and_keys_that_favour_a(mmau, admin):
    path, media = mmau
    findings = command("import", path, "--name=b", "--media", media)["findings"]
    assert (findings["scorer-ambiguous"], findings["key-position-bias"]) == (9, 395)
    overview = admin.get("/benchmarks/b/").text
    assert {code: listed(admin, code) for code in findings if f"?finding={code}" in overview} == findings


def test_a_warning_blocks_nothing_and_stays_dismissed_while_it_says_the_same(study, admin, edit):
    study([mmau_record(0, question="What? ")], 1)
    vote("right")
    assert (status(), counts()) == ("validated", {"stray-whitespace": 1})
    assert f"/items/{item().pk}/edit/" in admin.get("/benchmarks/b/items/?finding=stray-whitespace").text
    admin.post(f"/items/{item().pk}/dismiss/", {"dismiss": "stray-whitespace"})
    edit({"tag-0": "music"})
    assert counts() == {}
    edit({"option-o1": "wrong "})
    assert counts() == {"stray-whitespace": 1}


def test_a_blocking_finding_cannot_be_dismissed(imported, admin):
    imported([mmau_record(0, answer="nowhere")])
    assert admin.post(f"/items/{item().pk}/dismiss/", {"dismiss": "key-not-in-options"}).status_code == 400
    assert status() == "blocked"


def test_a_duplicate_item_is_one_only_while_its_twin_is_there(imported, decide, edit):
    twin = mmau_record(0)
    assert imported([twin, twin | {"id": "item-1", "choices": twin["choices"][::-1]}])["findings"] == {
        "duplicate-item": 1
    }
    decide("drop")
    assert counts() == {}
    decide("restore")
    assert counts() == {"duplicate-item": 1}
    edit({"turn-0": "Something else?"})
    assert counts() == {}


def test_many_items_are_dropped_or_restored_at_once_with_a_reason(study, admin):
    study(6, 1)
    url, music = "/benchmarks/b/items/change/", '?tag=["task", "music"]'
    assert admin.post(url + music, {"action": "drop", "count": 2}).status_code == 400
    assert admin.post(url + music, {"action": "drop", "count": 3, "reason": "Licence"}).status_code == 400
    admin.post(url + music, {"action": "drop", "count": 2, "reason": "Licence"})
    admin.post(url + "?id=item-0&id=item-4", {"action": "restore", "count": 2, "reason": "Cleared"})
    assert [n for n in range(6) if status(n) == "dropped"] == [1]
    assert list(Decision.objects.order_by("pk").values_list("reason", flat=True)) == ["Licence", "Licence", "Cleared"]
    assert len(Annotator("a").finish()) == 5
