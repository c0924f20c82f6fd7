"""Limits on guessing, and on the size of a request."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.models import Answer, FailedAttempt, Job
from annotation.services.accounts import rate_limits
from tests.site.helpers.driving import Annotator, bearer, command, path_of, signed_in

PASSWORD = "four violas in a barn"
NEXT = "/api/v1/studies/s/next/"
GUESSES = {
    **{kind: lambda n, kind=kind: Client().get(f"/{kind}/{n:040x}/") for kind in ("join", "sign-in", "crowd")},
    "token": lambda n: bearer(f"{n:040x}").post(NEXT),
    "token on a page": lambda n: bearer(f"{n:040x}").get("/"),
}


@pytest.fixture
def try_password(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD))
    command("password", "admin")

    client = Client()

    def post(password, name="admin", address="127.0.0.1"):
        client.cookies.clear()
        return client.post("/sign-in/", {"name": name, "password": password}, REMOTE_ADDR=address)

    return post


def let_the_window_pass():
    FailedAttempt.objects.update(at=F("at") - rate_limits.WINDOW)


def is_told_to_wait(reply):
    return reply.status_code == 429 and 800 < int(reply["Retry-After"]) <= 900 and "15 minutes" in reply.text


@pytest.mark.parametrize("kind", GUESSES)
def test_the_twenty_first_wrong_secret_is_told_to_wait(kind):
    assert 429 not in {GUESSES[kind](n).status_code for n in range(20)}
    assert is_told_to_wait(GUESSES[kind](20))
    let_the_window_pass()
    assert GUESSES[kind](21).status_code != 429
    assert FailedAttempt.objects.count() == 1


def test_one_persons_typos_lock_out_nobody_in_the_room(study):
    study()
    ann, crowd = Annotator("a"), command("crowd", "s")["link"]
    assert {GUESSES["join"](0).status_code for _ in range(25)} == {404}
    assert [GUESSES["join"](n).status_code for n in range(25)][-1] == 429
    assert Client().get(path_of(crowd)).status_code == 200
    assert signed_in(ann.link).post(NEXT).status_code == 200
    with CaptureQueriesContext(connection) as queries:
        ann.answer()
    assert FailedAttempt._meta.db_table not in str(queries.captured_queries)


def test_a_flood_from_their_network_shuts_nobody_out_and_is_written_down_once(study, caplog):
    study()
    ann, links = Annotator("a"), [command("signin")["link"], command("crowd", "s")["link"]]
    stranger = Client()
    flood = [stranger.get(f"/join/{n}/", REMOTE_ADDR=f"2001:db8::{n}").status_code for n in range(250)]
    assert flood == [404] * 20 + [429] * 230
    shared = {"REMOTE_ADDR": "2001:db8::ffff"}
    assert [Client().get(path_of(link), **shared).status_code for link in (ann.link, *links)] == [200] * 3
    assert ann.client.post(NEXT, **shared).status_code == 200
    assert Client(REMOTE_ADDR="2001:db8:1::1").get("/join/0/").status_code == 404
    assert FailedAttempt.objects.count() == 22
    assert [entry.address for entry in caplog.records if entry.name == rate_limits.__name__] == ["2001:db8::/64"]


def test_five_wrong_passwords_shut_out_that_name_at_that_address_for_a_while(try_password):
    assert [try_password("wrong", name).status_code for name in ("admin", "ADMIN", "Admin", "admin", "admin")] == [
        400
    ] * 5
    assert is_told_to_wait(try_password(PASSWORD))
    assert try_password(PASSWORD, address="192.0.2.1").status_code == 302
    signed_in(command("signin")["link"])
    let_the_window_pass()
    assert try_password(PASSWORD).status_code == 302


def test_the_right_password_wipes_the_slate(try_password):
    for _ in range(2):
        assert [try_password(password).status_code for password in ["wrong"] * 4 + [PASSWORD]] == [400] * 4 + [302]


def test_changing_name_or_address_does_not_escape_the_limit(try_password):
    assert [try_password("wrong", f"name {n}").status_code for n in range(31)] == [400] * 30 + [429]
    assert [try_password("wrong", address=f"192.0.2.{n}").status_code for n in range(101)] == [400] * 100 + [429]


def test_the_form_for_a_change_is_no_way_round_the_limit(try_password):
    browser = try_password(PASSWORD).client
    form = {"present_password": "wrong", "password": PASSWORD, "repeated_password": PASSWORD}
    assert [browser.post("/access/password/", form).status_code for _ in range(6)] == [400] * 5 + [429]


def test_only_staff_may_send_much_and_only_as_files(study, admin, settings):
    study()
    settings.EARMARK_MAX_UPLOAD_MB = 4
    ann = Annotator("a")

    def upload(client, megabytes):
        return client.post("/import/", {"data_file": SimpleUploadedFile("big.json", b" " * megabytes * 2**20)})

    jobs = Job.objects.count()
    assert [upload(client, 3).status_code for client in (Client(), ann.client)] == [401, 413]
    refused = upload(admin, 5)
    assert (refused.status_code, "EARMARK_MAX_UPLOAD_MB" in refused.text) == (413, True)
    refused = ann.post(ann.next(), choice=0, padding="x" * 3 * 2**20)
    assert (refused.status_code, "2.5 MB" in refused.json()["detail"]) == (413, True)
    assert (Job.objects.count(), Answer.objects.count()) == (jobs, 0)
    assert upload(admin, 3).status_code == 302
