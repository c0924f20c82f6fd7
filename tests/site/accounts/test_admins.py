import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.test import Client

from annotation.models import Credential
from tests.site.helpers.driving import bearer, command, path_of, signed_in

GOOD, OTHER = "four violas in a barn", "  a ｔuba, with spaces 🎺 "


def sign_in(name, password, query=""):
    client = Client()
    return client, client.post(f"/sign-in/{query}", {"name": name, "password": password})


def choose(client, password, **more):
    return client.post("/access/password/", {"password": password, "repeated_password": password} | more)


def is_admin(client):
    return client.get("/access/").status_code == 200


def link_in(page):
    return re.search(r'value="(http[^"]+/sign-in/[^"]+)"', page.text)[1]


def test_the_first_link_leads_straight_in_and_a_password_can_follow():
    first = Client()
    assert first.post(path_of(command("signin")["link"])).url == "/"
    assert sign_in("admin", "!")[1].status_code == 400
    assert choose(first, OTHER).status_code == 302
    assert is_admin(first)
    assert is_admin(sign_in(" ADMIN ", OTHER)[0])
    assert OTHER not in User.objects.get().password


def test_a_wrong_password_and_an_unknown_name_get_the_same_reply(admin):
    choose(admin, GOOD)
    for name, password in [("admin", OTHER), ("nobody", GOOD)]:
        client, reply = sign_in(name, password)
        assert (reply.status_code, is_admin(client)) == (400, False)
        assert "The name or the password is wrong." in reply.text
        assert password not in reply.text


def test_signing_in_leads_back_to_the_page_but_never_to_another_site(admin):
    choose(admin, GOOD)
    query = re.search(r'href="/sign-in/(\?[^"]+)"', Client().get("/import/?a=1").text)[1]
    assert sign_in("admin", GOOD, query)[1].url == "/import/?a=1"
    for elsewhere in ("https://example.org/", "//example.org", "/%5Cexample.org", "/%0Aa", "access"):
        assert sign_in("admin", GOOD, f"?next={elsewhere}")[1].url == "/"


@pytest.mark.parametrize(
    ("password", "more", "reason"),
    [
        ("short one", {}, "at least 12"),
        ("123456789012345", {}, "entirely numeric"),
        ("qwertyuiop123", {}, "too common"),
        ("administrator-one!", {}, "too similar"),
        ("x" * 1001, {}, "at most 1,000"),
        (GOOD + "\0", {}, "Null characters"),
        (GOOD, {"repeated_password": OTHER}, "The two passwords differ"),
    ],
    ids=range(7),
)
def test_a_poor_password_is_refused_with_the_reason(password, more, reason):
    reply = choose(signed_in(command("admins", "--add=administrator-one")["link"]), password, **more)
    assert (reply.status_code, reason in reply.text) == (400, True)
    assert not User.objects.get().has_usable_password()


def test_a_change_takes_the_present_password_and_ends_other_sessions_and_links(admin):
    choose(admin, GOOD)
    other, link, token = sign_in("admin", GOOD)[0], command("signin")["link"], command("token")["token"]
    assert choose(admin, OTHER).status_code == choose(admin, OTHER, present_password="wrong").status_code == 400
    assert is_admin(other)
    assert choose(admin, OTHER, present_password=GOOD).status_code == 302
    assert (is_admin(admin), is_admin(other), is_admin(bearer(token))) == (True, False, True)
    assert Client().post(path_of(link)).status_code == 404
    assert (is_admin(sign_in("admin", GOOD)[0]), is_admin(sign_in("admin", OTHER)[0])) == (False, True)


@pytest.mark.parametrize("way", ["browser", "command"])
def test_a_reset_link_lets_an_admin_choose_a_password_without_the_old(admin, way):
    old_session = signed_in(link_in(admin.post("/access/", {"add": "", "name": "Ünal"})))
    choose(old_session, GOOD)
    link = link_in(admin.post("/access/", {"reset": "Ünal"})) if way == "browser" else command("signin", "ünal")["link"]
    theirs = Client()
    assert theirs.post(path_of(link)).url == "/access/password/"
    assert choose(theirs, OTHER).status_code == 302
    assert (is_admin(old_session), is_admin(admin), is_admin(sign_in("ünal", OTHER)[0])) == (False, True, True)
    assert Client().post(path_of(link)).status_code == 404


def test_an_old_session_from_a_link_needs_the_present_password(admin):
    choose(admin, GOOD)
    by_link = signed_in(command("signin")["link"])
    session = by_link.session
    session["may-reset-until"] -= 3601
    session.save()
    assert choose(by_link, OTHER).status_code == 400


def test_deactivating_ends_every_way_in_and_adding_again_revives_none(admin):
    choose(admin, GOOD)
    token, link = command("token")["token"], command("signin")["link"]
    second = signed_in(command("admins", "--add=second")["link"])

    def ways_in():
        clients = [admin, bearer(token), sign_in("admin", GOOD)[0]]
        return [*map(is_admin, clients), Client().get(path_of(link)).status_code == 200]

    assert all(ways_in())
    assert second.post("/access/", {"deactivate": "admin"}).status_code == 302
    assert not any(ways_in())
    assert "second" in Client().get(path_of(command("signin")["link"])).text
    with pytest.raises(CommandError, match="admin is deactivated"):
        command("signin", "admin")
    assert is_admin(signed_in(link_in(second.post("/access/", {"add": "", "name": "Admin"}))))
    assert not any(ways_in())
    assert User.objects.count() == 2


def test_the_last_admin_stays(admin):
    assert admin.post("/access/", {"deactivate": "admin"}).status_code == 400
    command("admins", "--add=second")
    assert admin.post("/access/", {"deactivate": "admin"}).url == "/"
    with pytest.raises(CommandError, match="second is the last admin"):
        command("admins", "--deactivate=second")
    assert command("admins")["admins"] == [
        {"name": "second", "is_active": True, "has_password": False},
        {"name": "admin", "is_active": False, "has_password": False},
    ]


@pytest.mark.parametrize("name", ["ADMIN", " ", "a\0", "x" * 81], ids=range(4))
def test_a_taken_or_senseless_name_adds_nobody(admin, name):
    assert admin.post("/access/", {"add": "", "name": name}).status_code == 400
    with pytest.raises(CommandError):
        command("admins", f"--add={name}")
    assert (User.objects.count(), Credential.objects.count()) == (1, 1)


def test_the_command_reads_a_password_from_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"short\n{OTHER}\r\n"))
    with pytest.raises(CommandError, match="too short"):
        command("password", "admin")
    command("password", "admin")
    assert is_admin(sign_in("admin", OTHER)[0])
    with pytest.raises(CommandError, match=r"no admin named 'nobody'\. Choose from: admin"):
        command("password", "nobody")
