import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotation.models import Answer, Asset, Credential, Item, Person, Seat
from tests.site.helpers.driving import Annotator, add_study, bearer, command, path_of, signed_in
from tests.site.helpers.route_walk import METHODS, Site, route_names
from tests.support.files import earmark_record, png_bytes, write_benchmark
from tests.support.markup import inline_code

ANYONE = {"outsider", "token", "stranger", "annotator", "adjudicator", "owner", "admin"}
STAFF, OWNERS, ADMINS, SEATED = {"adjudicator", "owner", "admin"}, {"owner", "admin"}, {"admin"}, {"annotator"}
ROUTES = {
    **dict.fromkeys(["home", "health", "api-schema", "password-sign-in"], ("get", ANYONE)),
    **dict.fromkeys(["access", "password", "import"], ("get", ADMINS)),
    **dict.fromkeys(["job", "benchmark", "items", "disputes", "asset", "item", "decide"], ("get", STAFF)),
    **dict.fromkeys(["studies", "study", "study-items"], ("get", STAFF)),
    **dict.fromkeys(
        ["people", "export", "add-media", "new-study", "edit-item", "study-settings", "study-routes"], ("get", OWNERS)
    ),
    **dict.fromkeys(["trust-source", "check-media", "study-state", "collect", "dismiss"], ("post", OWNERS)),
    "duplicates": ("get", STAFF),
    **dict.fromkeys(["change-items", "split-items"], ("get", OWNERS)),
    "choose-items": ("post", STAFF),
    **dict.fromkeys(["annotate", "seat-media"], ("get", SEATED)),
    **dict.fromkeys(["api-next", "api-progress", "api-answer", "api-step"], ("post", SEATED)),
    "translation": ("get", STAFF),
    **dict.fromkeys(["set-language", "sign-out", "join", "sign-in"], ("post", ANYONE)),
    "enter": ("get", ANYONE),
    **dict.fromkeys(["api-docs", "manual", "help"], ("get", ANYONE)),
    **dict.fromkeys(["releases", "release", "datasheet"], ("get", OWNERS)),
    **dict.fromkeys(["api-releases", "api-changes"], ("get", OWNERS | {"token"})),
    "api-built-export": ("get", OWNERS | {"token"}),
    "api-check": ("post", SEATED),
    "api-suggest": ("post", SEATED),
    "api-export": ("get", OWNERS | {"token"}),
    **dict.fromkeys(["models", "shared-items", "suspects", "run", "run-outputs", "run-missing"], ("get", STAFF)),
    **dict.fromkeys(["guessable", "no-audio-score"], ("get", STAFF)),
    "review-guessable": ("post", OWNERS),
    **dict.fromkeys(["api-run", "api-leaderboard", "api-suspects"], ("get", STAFF)),
    **dict.fromkeys(["review-suspects", "change-run", "api-add-outputs"], ("post", OWNERS)),
    **dict.fromkeys(["images", "item-images"], ("get", STAFF)),
    **dict.fromkeys(["images-to-regenerate", "upload-images"], ("get", OWNERS)),
    "api-attach": ("post", SEATED),
    "attachment": ("get", STAFF | SEATED),
    "study-outlook": ("post", OWNERS),
    "compared-pairs": ("get", STAFF),
    "preferences": ("get", STAFF),
    "add-preferences": ("get", OWNERS),
    "delete-preferences": ("post", OWNERS),
    "audit-outputs": ("get", STAFF),
    "rated-replies": ("get", STAFF),
    "add-run": ("get", OWNERS),
    **dict.fromkeys(["agreement", "agreement-items", "agreement-pairs", "annotators"], ("get", STAFF)),
    **dict.fromkeys(["study-paper", "benchmark-paper"], ("get", OWNERS)),
    # The admin asked for it, and nobody else may have it.
    **dict.fromkeys(["job-file", "api-job"], ("get", ADMINS)),
    **dict.fromkeys(["results-table", "item-statistics"], ("get", STAFF)),
    "outside-ratings": ("get", ADMINS),
    "new-version": ("get", OWNERS),
    **dict.fromkeys(["translations", "translation-list", "glossary"], ("get", STAFF)),
    **dict.fromkeys(["upload-translations", "download-worklist", "glossaries"], ("get", OWNERS)),
    "dismiss-translations": ("post", OWNERS),
    "sources": ("get", OWNERS),
    "build": ("get", ADMINS),
    "build-more": ("get", OWNERS),
    "settle-clash": ("post", OWNERS),
    **dict.fromkeys(["exclude", "reinstate", "resume", "erase-name"], ("post", OWNERS)),
    **dict.fromkeys(["safeguards", "known-items", "known-answer", "crowd", "study-time"], ("get", OWNERS)),
    "questionnaire": ("get", OWNERS),
    "onboarding": ("get", SEATED),
    "check-sound": ("get", SEATED),
    "job-media": ("get", STAFF),
    "jobs": ("get", ADMINS),
    **dict.fromkeys(["retry-job", "cancel-job", "repeat-model-task"], ("post", OWNERS)),
    **dict.fromkeys(["endpoints", "add-endpoint", "endpoint"], ("get", ADMINS)),
    "model-task": ("get", OWNERS),
    "model-call-image": ("get", STAFF),
    **dict.fromkeys(["backup", "log", "delete-benchmark"], ("get", ADMINS)),
    **dict.fromkeys(["benchmark-log", "delete-study"], ("get", OWNERS)),
    "import-clips": ("get", ADMINS),
    **dict.fromkeys(["clips", "written-questions"], ("get", STAFF)),
    **dict.fromkeys(["add-clips", "add-item", "wanted-tags", "suggestions"], ("get", OWNERS)),
    "visit-demo": ("post", OWNERS),
}


def test_every_route_is_open_to_exactly_those_entitled(tmp_path, in_steps):
    """A route that is not in ROUTES fails this. With any method, the others are refused and nothing is written."""
    assert sorted(route_names(), key=str) == sorted(ROUTES)
    site = Site(tmp_path)
    for name in in_steps(ROUTES):
        usual, entitled = ROUTES[name]
        for (who, way), client in site.clients.items():
            # The rarer methods are left to each role's token, which takes the same way through the view.
            others = ("get", "post") if way == "session" else METHODS
            for method in [usual] if who in entitled else others:
                reply, writes = site.ask(client, method, name)
                case = (name, method, who, way, reply.status_code)
                if who in entitled:
                    assert reply.status_code in (200, 202, 302, 400), case
                else:
                    assert reply.status_code in (401, 403, 404) or (reply.status_code == 405 and method != usual), case
                    assert writes == [], case
                assert re.search("default-src '(self|none)'", reply["Content-Security-Policy"]), case
                assert "unsafe" not in reply["Content-Security-Policy"], case
                if way != "bearer" and method == usual and reply.get("Content-Type", "").startswith("text/html"):
                    assert inline_code(reply.text) == [], case
    assert_their_own_benchmark_is_no_way_in(site)


def assert_their_own_benchmark_is_no_way_in(site):
    """The owner of another benchmark names that one in the address, and something of ours beside it."""
    stranger = site.clients["stranger", "bearer"]
    for name in ("asset", "release", "datasheet", "api-changes", "api-built-export", "api-run"):
        reply = stranger.get(site.path(name).replace("/benchmarks/b/", "/benchmarks/other/"))
        assert reply.status_code in (400, 404), name
    person, token = Person.objects.get(name="a").pk, Credential.objects.get(kind="export").pk
    ours = [Person.objects.filter(pk=person), Credential.objects.order_by("pk"), Item.objects.order_by("pk")]
    before = [list(rows.values()) for rows in ours]
    for name, form, status in [
        *(("people", {field: person, "languages": "ja"}, 404) for field in ("revoke", "replace", "speaker")),
        *((name, {"person": person, "reason": "x"}, 404) for name in ("exclude", "reinstate", "resume", "erase-name")),
        ("export", {"revoke-token": token}, 200),
        ("choose-items", {"item": site.values["item_id"], "action": "drop"}, 400),
    ]:
        path = site.path(name).replace("/benchmarks/b/", "/benchmarks/other/").replace("/s/", "/elsewhere/")
        assert stranger.post(path, form).status_code == status, (name, form)
    assert [list(rows.values()) for rows in ours] == before
    log = stranger.get("/benchmarks/other/log/").context["page"]
    assert {entry.benchmark for entry in log} == {"other"}


def test_media_can_never_run_as_a_page(tmp_path, admin):
    page = b"<html><script>alert(1)</script>"
    files = {"page.wav": page, "drawing.png": b"<svg onload='alert(1)'/>", "both.png": png_bytes() + page}
    path = write_benchmark(tmp_path, [earmark_record(0, turns=[{"text": "?", "media": list(files)}])], media=False)
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    command("import", path, "--name=b")
    replies = [admin.get(f"/benchmarks/b/assets/{asset.pk}") for asset in Asset.objects.all()]
    assert sorted(reply.status_code for reply in replies) == [200, 404, 404]
    [served] = [reply for reply in replies if reply.status_code == 200]
    assert (served["Content-Type"], served["X-Content-Type-Options"]) == ("image/png", "nosniff")
    assert served["Content-Security-Policy"].endswith("sandbox")


def test_annotators_see_their_own_studies_and_seats_alone(study):
    study(2)
    add_study("hidden-study")
    mine, theirs = Annotator("a"), Annotator("b")
    seat = theirs.next()
    assert mine.client.post("/api/v1/studies/hidden-study/next/").status_code == 404
    assert mine.post(seat, choice=0).status_code == 404
    assert mine.client.get(seat["turns"][0]["media"][0]["url"]).status_code == 404
    assert "hidden-study" not in signed_in(mine.link).get("/").text
    assert not Answer.objects.exists()


def test_a_seat_that_is_only_loaded_ahead_cannot_be_answered(study):
    study(2)
    ann = Annotator("a")
    assert ann.post({"seat": ann.next()["ahead"][0]["url"].split("/")[2]}, choice=0).status_code == 404


def test_a_preview_neither_uses_up_a_link_nor_signs_in(study):
    study()
    for link in (Annotator("a").link, command("signin")["link"]):
        preview = Client()
        assert preview.get(path_of(link)).status_code == preview.head(path_of(link)).status_code == 200
        assert "Open your link" in preview.get("/").text
        assert "Sign out" in signed_in(link).get("/").text


def test_an_admin_link_works_once_and_expires():
    used, late = command("signin")["link"], command("signin")["link"]
    assert bearer(used.split("/")[-2]).get("/access/").status_code == 401
    signed_in(used)
    assert Client().post(path_of(used)).status_code == 404
    Credential.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().post(path_of(late)).status_code == 404


def test_revoking_ends_the_link_its_token_and_its_sessions_and_frees_the_seats(study, admin):
    study(3)
    ann = Annotator("a")
    browser = signed_in(ann.link)
    ann.answer()
    admin.post("/benchmarks/b/people/", {"revoke": Person.objects.get().pk})
    assert Client().post(path_of(ann.link)).status_code == 404
    assert browser.post("/api/v1/studies/s/next/").status_code == 401
    assert ann.client.post("/api/v1/studies/s/next/").status_code == 401
    assert set(Seat.objects.values_list("state", flat=True)) == {"free", "answered"}


def test_a_new_link_replaces_the_old_for_the_same_person(study, admin):
    study(2)
    ann = Annotator("a")
    ann.answer()
    page = admin.post("/benchmarks/b/people/", {"replace": Person.objects.get().pk}).text
    browser = signed_in(re.search(r'value="(http[^"]+/join/[^"]+)"', page)[1])
    assert browser.post("/api/v1/studies/s/progress/").json() == {"done": 1, "left": 1}
    assert Client().post(path_of(ann.link)).status_code == 404


def test_one_name_is_one_person_with_one_role(study, admin):
    study()
    Annotator("Rater One").answer()
    assert Annotator(" rater  ONE ").next()["state"] == "finished"
    reply = admin.post("/benchmarks/b/people/", {"name": "New\nRater One", "role": "adjudicator"})
    assert (reply.status_code, Person.objects.count()) == (400, 1)


def test_tokens_are_stored_hashed_and_can_be_revoked(imported, admin):
    imported()
    imported(name="other")
    token = command("token", "--benchmark=b")["token"]
    assert token not in str(list(Credential.objects.values()))
    assert bearer(token).get("/api/v1/benchmarks/b/export/").status_code == 200
    assert bearer(token).get("/api/v1/benchmarks/other/export/").status_code == 404
    assert bearer(command("token")["token"]).get("/api/v1/benchmarks/other/export/").status_code == 200
    admin.post("/benchmarks/b/export/", {"revoke-token": Credential.objects.get(kind="export").pk})
    assert bearer(token).get("/api/v1/benchmarks/b/export/").status_code == 401


def test_a_session_needs_the_csrf_token(study):
    study()
    browser = signed_in(Annotator("a").link)
    browser.handler.enforce_csrf_checks = True
    assert browser.post("/api/v1/studies/s/next/").status_code == 403


@pytest.mark.parametrize("path", ["/benchmarks/%00/", "/studies/%00/", "/join/%00/", f"/items/{10**30}/", "/nothing"])
def test_a_senseless_address_is_not_found(admin, path):
    assert admin.get(path).status_code == 404
