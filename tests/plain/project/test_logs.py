import json
import logging
import sys
import time

import pytest

from review_app.logs import Formatter

SECRET = "0123456789abcdef" * 2 + "01234567"


def record(message, **extra):
    return logging.makeLogRecord({"name": "annotation", "levelname": "ERROR", "msg": message, **extra})


def raised(message):
    try:
        raise ValueError(message)
    except ValueError:
        return sys.exc_info()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"no such token {SECRET}.", SECRET),
        (f"next=%2Fjoin%2F{SECRET}%2F", SECRET),
        *((f"GET https://example.org/{kind}/cut-short?a=1", "cut-short") for kind in ("join", "sign-in", "crowd")),
        ("Authorization: bearer mistyped", "mistyped"),
        ("postgres://earmark:p@ss/word@db:5432/earmark", "ss/word"),
        ("redis://:hunter2@cache/0", "hunter2"),
        ("host=db password=hunter2 user=earmark", "hunter2"),
        ("{'password': ['two words']}", "words"),
        ("https://store/a?X-Amz-Credential=KEYID&X-Amz-Signature=abc", "KEYID"),
        ("https://app.prolific.com/submissions/complete?cc=C0DE1234", "C0DE1234"),
        ("violates a constraint\nDETAIL:  Failing row contains (1, C0DE1234).", "C0DE1234"),
        ("the key from-the-environment was refused", "from-the-environment"),
        ("cannot parse sl/ashed", "sl/ashed"),
    ],
)
def test_a_secret_is_hidden_in_the_event_the_fields_and_the_traceback(text, secret, monkeypatch):
    monkeypatch.setenv("EARMARK_S3_SECRET_KEY", "from-the-environment")
    monkeypatch.setenv("REDIS_URL", "redis://:sl%2Fashed@cache")
    line = Formatter().format(record(text, detail=text, exc_info=raised(text)))
    assert secret not in line
    assert all("[hidden]" in json.loads(line)[name] for name in ("event", "detail", "traceback"))


def test_an_entry_is_one_line_that_keeps_what_is_no_secret():
    event = f"asset {'ab' * 32} at /join/<str:secret>/\n\ud800"
    line = Formatter().format(record(event, created=0, ms=1.5, completion_code="C0DE"))
    assert "\n" not in line
    assert json.loads(line) == {
        "time": "1970-01-01T00:00:00.000+00:00",
        "level": "error",
        "logger": "annotation",
        "event": event,
        "ms": 1.5,
        "completion_code": "[hidden]",
    }


def test_a_terminal_gets_plain_lines_without_secrets_or_escape_codes(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    text = Formatter().format(record("Failed\x1b[2J", created=0, job=7, exc_info=raised(SECRET)))
    assert text.startswith("1970-01-01T00:00:00.000+00:00 error annotation: Failed\\x1b[2J job=7\nTraceback")
    assert text.endswith("ValueError: [hidden]")


@pytest.mark.parametrize("filler", ["://:", "secret': '", "%2f", "a"])
def test_a_strangers_long_header_costs_neither_time_nor_room(filler):
    text, started = f"Invalid HTTP_HOST header: {filler * 100_000}{SECRET}", time.process_time()
    line = Formatter().format(record(text, exc_info=raised(text)))
    assert time.process_time() - started < 1
    assert json.loads(line)["event"].startswith("Invalid HTTP_HOST header:")
    assert (len(line) < 20_000, SECRET in line) == (True, False)


@pytest.mark.parametrize("padding", range(3950, 4000, 10))
def test_a_cut_leaves_no_part_of_a_secret(padding):
    assert SECRET[:6] not in Formatter().format(record(f"{'x' * padding} {SECRET} and more words"))
