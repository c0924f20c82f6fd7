import pytest

from tests.site.conftest import Annotator
from tests.support.files import wav_bytes

CLIP = wav_bytes("./clips/0.wav")
SIZE = len(CLIP)


@pytest.fixture
def fetch(study):
    study()
    ann = Annotator("a")
    url = ann.next()["turns"][0]["media"][0]["url"]
    return lambda method="get", **headers: getattr(ann.client, method)(url, headers=headers)


@pytest.mark.parametrize(
    ("asked", "first", "last"),
    [
        ("0-1", 0, 1),
        ("100-", 100, SIZE - 1),
        ("-10", SIZE - 10, SIZE - 1),
        ("-99999", 0, SIZE - 1),
        ("5-99999", 5, SIZE - 1),
    ],
)
def test_a_range_gets_exactly_its_bytes(fetch, asked, first, last):
    reply = fetch(Range=f"bytes={asked}")
    assert (reply.status_code, reply["Content-Range"]) == (206, f"bytes {first}-{last}/{SIZE}")
    assert (reply.getvalue(), reply["Content-Length"]) == (CLIP[first : last + 1], str(last + 1 - first))


@pytest.mark.parametrize("asked", [f"{SIZE}-", "-0", "99999-100000"])
def test_a_range_beyond_the_end_is_unsatisfiable(fetch, asked):
    reply = fetch(Range=f"bytes={asked}")
    assert (reply.status_code, reply["Content-Range"]) == (416, f"bytes */{SIZE}")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Range": "bytes=9-1"},
        {"Range": "bytes=0-1,5-6"},
        {"Range": "bytes=-"},
        {"Range": "bytes=0-1", "If-Range": '"x"'},
    ],
)
def test_any_other_request_gets_the_original_bytes(fetch, headers):
    reply = fetch(**headers)
    assert (reply.status_code, reply["Content-Type"], reply["Accept-Ranges"]) == (200, "audio/wav", "bytes")
    assert reply.getvalue() == CLIP


def test_head_gives_the_length_alone(fetch):
    reply = fetch("head")
    assert (reply["Content-Length"], reply.getvalue()) == (str(SIZE), b"")


def test_a_closed_study_serves_no_more_media(fetch, admin):
    admin.post("/studies/s/state/", {"state": "closed"})
    assert fetch().status_code == 404
