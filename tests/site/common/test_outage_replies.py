"""tests/live/test_outages.py causes the real ones."""

import errno
import io
import os
import stat

import pytest
from botocore.exceptions import ClientError, ConnectTimeoutError, ReadTimeoutError
from django.contrib.sessions.models import Session
from django.db import DatabaseError, connection, transaction

from annotation.services.storage import outages, store


def test_a_bug_is_not_passed_off_as_an_outage():
    with pytest.raises(DatabaseError) as wrong_query, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT * FROM no_such_table")
    gone = ClientError({"Error": {"Code": "NoSuchKey"}}, "GetObject")
    assert [outages.behind(e) for e in (wrong_query.value, KeyError(), FileNotFoundError(), gone)] == [None] * 4


@pytest.mark.parametrize("timeout", [ConnectTimeoutError, ReadTimeoutError])
def test_a_store_that_does_not_reply_in_time_is_away(timeout):
    assert outages.behind(timeout(endpoint_url="http://store.example")) == outages.STORE_AWAY


def test_a_session_that_cannot_be_saved_is_an_outage_and_not_a_bad_request(admin, monkeypatch):
    def full(*_, **__):
        raise DatabaseError from OSError(errno.ENOSPC, "No space left on device")

    session = admin.session
    session["_messages"] = '[["__json_message", 0, 25, "Saved.", ""]]'
    session.save()
    monkeypatch.setattr(Session, "save", full)
    reply = admin.get("/")
    assert (reply.status_code, "disk is full" in reply.text) == (503, True)


def test_a_stored_file_and_then_its_name_are_on_the_disk_before_put_returns(settings, tmp_path, monkeypatch):
    folder = {"BACKEND": "annotation.services.storage.store.FolderStorage", "OPTIONS": {"location": tmp_path}}
    settings.STORAGES = settings.STORAGES | {"default": folder}
    target, flushed = tmp_path / "assets/ab/abc", []
    monkeypatch.setattr(os, "fsync", lambda handle: flushed.append((os.fstat(handle), target.exists())))
    store.put("assets/ab/abc", io.BytesIO(b"sound"))
    order = [(tmp_path, False), (tmp_path / "assets", False), (target, False), (target.parent, True)]
    assert [(facts.st_ino, named) for facts, named in flushed] == [(path.stat().st_ino, named) for path, named in order]
    assert [facts.st_size for facts, _ in flushed if stat.S_ISREG(facts.st_mode)] == [5]
