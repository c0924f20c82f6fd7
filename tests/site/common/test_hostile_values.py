"""What a generator of JSON from a schema never makes, put in each place of a request that is otherwise right."""

import json
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.test import Client

from tests.site.helpers.driving import Annotator, bearer
from tests.site.helpers.images import Reviewer
from tests.site.helpers.reviewing import error, rows_of
from tests.support import every_kind

HOSTILE = ['"a\\u0000"', '"\\ud800"', "1" + "0" * 400, "1e999", '"NaN"', '{"\\u0000\\ud800": [-1]}']
EFFORT = {"listening": [{"heard": 1, "plays": 1}], "seconds": 3}


def places(value):
    """The value, with "HERE" in each of its places in turn."""
    yield "HERE"
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from (value | {name: changed} for changed in places(inner))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in places(value[0]))


def faults(client, path, body):
    def post(text):
        with transaction.atomic():
            reply = client.post(path, text, "application/json")
            transaction.set_rollback(True)
        return reply

    client.raise_request_exception = False
    plain = post(json.dumps(body))
    assert plain.status_code == 200, plain.content
    texts = [json.dumps(each).replace('"HERE"', value) for each in places(body) for value in HOSTILE]
    return [(text, reply.exc_info) for text in texts if (reply := post(text)).status_code not in (200, 400, 404)]


def requests_to_try(admin):
    seats = {name: Annotator("x" + name, name) for name in ("s", "audit")}
    for name, body in [
        (
            "s",
            {"choice": 0, "outcome": "answered", "flag": True, "note": "?", "revise": False, "sequence": 1, **EFFORT},
        ),
        ("audit", {"verdict": "correct", "note": "?"}),
    ]:
        yield seats[name].client, f"/api/v1/seats/{seats[name].next()['seat']}/answer/", body

    reviewer = Annotator("review", "review")
    seat = reviewer.next()
    yield reviewer.client, f"/api/v1/seats/{seat['seat']}/step/", {"step": 0, "choice": 0, "replaces": [1], **EFFORT}
    reviewer.step(seat, choice=0)
    edit = {"turns": ["New?"], "options": ["a", "b", "c", "d"][: len(seat["options"])], "key": 0, "tags": []}
    body = {"verdict": "edit", "reasons": ["wrong-key"], "edit": edit, "span": {"clip": 0, "start": 0, "end": 0.2}}
    yield reviewer.client, f"/api/v1/seats/{seat['seat']}/answer/", body

    speaker = Annotator("german", "german")
    seat = speaker.next()
    rows = ["Neu?", *rows_of(seat)[1:]]
    yield speaker.client, f"/api/v1/seats/{seat['seat']}/check/", {"rows": rows}
    body = {
        "verdict": "edit",
        "rows": rows,
        "errors": [error()],
        "ratings": {"fluency": 3},
        "dismissed": ["odd-length"],
    }
    yield speaker.client, f"/api/v1/seats/{seat['seat']}/answer/", body

    viewer = Reviewer("pictures", "pictures")
    seat = viewer.next()
    mark = {"image": 0, "reasons": ["irrelevant"], "note": "?", "replacement": viewer.attach("new", seat)}
    yield viewer.client, f"/api/v1/seats/{seat['seat']}/answer/", {"marks": [mark]}

    outputs = [{"id": "item-0", "reply": "A", "verdict": 1}]
    yield admin, "/api/v1/benchmarks/b/runs/", {"name": "n", "outputs": outputs, "map": ["id=id"], "pass_mark": 1}


def test_no_value_in_a_body_makes_a_server_error(tmp_path):
    admin = bearer(every_kind.build(tmp_path)["admin"])
    assert [fault for request in requests_to_try(admin) for fault in faults(*request)] == []


def test_no_value_in_a_query_makes_a_server_error(tmp_path):
    admin = bearer(every_kind.build(tmp_path)["admin"])
    admin.raise_request_exception = False
    paths = Client().get("/api/v1/schema/?format=json").json()["paths"]
    addresses = [
        path.format(benchmark="b", release=1) + "?" + urlencode({parameter["name"]: value})
        for path in paths.keys() - {"/api/v1/benchmarks/{benchmark}/export/{job_id}/"}
        for parameter in paths[path].get("get", {}).get("parameters", [])
        if parameter["in"] == "query"
        for value in ("\0", b"\xed\xa0\x80", "9" * 30, "9" * 5000, "nan", "²")
    ]
    assert len(addresses) > 100
    assert [address[:200] for address in addresses if admin.get(address).status_code >= 500] == []


@pytest.mark.parametrize("body", ["[" * 100_000, '{"choice": NaN}', "1" * 5000, b"\xff", ""], ids=range(5))
def test_a_body_that_is_hardly_json_is_refused(study, body):
    study()
    ann = Annotator("a")
    reply = ann.client.post(f"/api/v1/seats/{ann.next()['seat']}/answer/", body, "application/json")
    assert (reply.status_code, "detail" in reply.json()) == (400, True)
