"""Revoking a person or deactivating an admin ends every link and token that they made."""

import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotation.models import Credential, OpenLink, Person
from annotation.services.accounts import log
from annotation.services.accounts.access import COMMAND
from tests.site.helpers.driving import bearer, command, path_of, signed_in
from tests.site.helpers.safeguarding import Worker
from tests.site.helpers.translating import finish_jobs
from tests.site.helpers.upgrading import upgrade

PEOPLE = "/benchmarks/b/people/"


@pytest.fixture(autouse=True)
def _study(study):
    study(2, 2)


def shown(reply):
    return re.search(r'readonly value="([^"]+)"', reply.text)[1]


def invite(client, name, role="owner"):
    return shown(client.post(PEOPLE, {"name": name, "role": role, "study": "s"}))


def token(client):
    return shown(client.post("/benchmarks/b/export/", {"new-token": ""}))


def crowd_link(client):
    return shown(client.post("/studies/s/crowd/", {"renew": "", "limit": 0}))


def press(client, button, name):
    return client.post(PEOPLE, {button: Person.objects.get(name=name).pk}, follow=True)


def downloads(secret):
    return bearer(secret).get("/api/v1/benchmarks/b/export/?all=1").status_code == 200


def opens(link):
    return Client().get(path_of(link).partition("?")[0]).status_code == 200


def logged():
    return "\n".join(entry["what"] for entry in command("log", "--action=account")["entries"])


def test_revoking_an_owner_ends_what_they_made_and_nothing_else(admin):
    olga = signed_in(invite(admin, "Olga"))
    secret, crowd = token(olga), crowd_link(olga)
    links = [invite(olga, "Judge", "adjudicator"), invite(olga, "Maria", "annotator")]
    judge, participant = signed_in(links[0]), Worker().enter(crowd, "abc123")
    others = token(admin), command("token", "--benchmark=b")["token"]
    others_link = invite(admin, "Noor", "annotator")
    page = press(admin, "revoke", "Olga").text
    assert not downloads(secret)
    assert not any(map(opens, [*links, crowd]))
    assert judge.get("/benchmarks/b/items/").status_code == 401
    assert all(map(downloads, others))
    assert opens(others_link)
    assert participant.next()["seat"]
    for words in (f"export token …{secret[-4:]}", "link of Judge", "crowdsourcing link of s"):
        assert words in page
        assert words in logged()
    # An annotator's name must be erasable, so the log counts their links.
    assert "link of Maria" in page
    assert "Maria" not in logged()
    assert "1 annotator's link" in logged()


def test_what_was_made_with_a_link_that_they_knew_ends_too(admin):
    olga = signed_in(invite(admin, "Olga"))
    twin = signed_in(invite(olga, "Twin"))
    early, renewed = token(twin), shown(press(twin, "replace", "Twin"))
    late = token(signed_in(renewed))
    invite(olga, "Honest")
    honest = shown(press(admin, "replace", "Honest"))
    kept = token(signed_in(honest))
    press(admin, "revoke", "Olga")
    assert [downloads(early), downloads(late), opens(renewed)] == [False] * 3
    assert downloads(kept)
    assert opens(honest)


def test_an_owner_who_revokes_whoever_invited_them_stays_in_with_a_new_link(admin):
    old = invite(signed_in(invite(admin, "Olga")), "Heir")
    heir = signed_in(old)
    secret = token(heir)
    new = shown(press(heir, "revoke", "Olga"))
    assert heir.get(PEOPLE).status_code == 200
    assert (opens(old), opens(new), downloads(secret)) == (False, True, True)


def test_replacing_a_lost_link_keeps_what_they_made_and_says_so(admin):
    olga = signed_in(invite(admin, "Olga"))
    secret = token(olga)
    assert "still work" in press(olga, "replace", "Olga").text
    assert downloads(secret)
    assert olga.get(PEOPLE).status_code == 200


def test_deactivating_an_admin_ends_what_they_made_and_the_sessions_that_they_let_in(admin):
    kim = signed_in(command("admins", "--add=Kim")["link"])
    secret, owner, crowd = token(kim), invite(kim, "Olga"), crowd_link(kim)
    owners_token = token(signed_in(owner))
    as_admin = signed_in(shown(kim.post("/access/", {"reset": "admin"})))
    unused = shown(kim.post("/access/", {"add": "", "name": "Twin"}))
    ended = command("admins", "--deactivate=Kim")["ended"]
    assert not any(map(downloads, [secret, owners_token]))
    assert not any(map(opens, [owner, crowd, unused]))
    assert (as_admin.get("/access/").status_code, admin.get("/access/").status_code) == (401, 200)
    assert {"the sign-in link of Twin", "the link of Olga", "1 session of admin"} <= set(ended)
    assert "sign-in link of Twin" in logged()
    assert "the link of Olga" in str(command("log", "b")["entries"])


def test_an_admin_who_deactivates_whoever_added_them_stays_signed_in(admin):
    secret = token(admin)
    kim = signed_in(shown(admin.post("/access/", {"add": "", "name": "Kim"})))
    page = kim.post("/access/", {"deactivate": "admin"}, follow=True)
    assert page.status_code == 200
    assert f"export token …{secret[-4:]}" in page.text


def test_a_benchmark_whose_owner_made_links_can_be_deleted(admin):
    olga = signed_in(invite(admin, "Olga"))
    links = [crowd_link(olga), invite(olga, "Twin")]
    command("delete", "benchmark", "b", "--confirm=b")
    finish_jobs()
    assert not any(map(opens, links))
    assert (Person.every.count(), OpenLink.objects.count()) == (0, 0)


def test_an_upgrade_finds_the_makers_in_the_log_and_ends_what_revoked_people_made(admin):
    kim = signed_in(command("admins", "--add=Kim")["link"])
    olga, pia = signed_in(invite(admin, "Olga")), signed_in(invite(admin, "Pia"))
    twin = invite(olga, "Twin")
    gone = [token(olga), token(kim), token(signed_in(twin))]
    pias, kept = token(pia), [token(admin), command("token", "--benchmark=b")["token"]]
    # As release 0.1.0 left them: no makers, and only the people's own links revoked.
    for model in (Credential, OpenLink):
        model.objects.update(by_person=None, by_admin=None)
    person = Person.objects.get(name="Olga")
    person.credentials.update(revoked_at=timezone.now())
    log.record(COMMAND, log.Action.ACCOUNT, person.benchmark, "Revoked their links", person=person.pk)
    User.objects.filter(username="Kim").update(is_active=False)
    upgrade()
    assert not any(map(downloads, gone))
    assert not opens(twin)
    assert all(map(downloads, [pias, *kept]))
    assert f"…{gone[0][-4:]}" in logged()
    press(admin, "revoke", "Pia")
    assert not downloads(pias)
