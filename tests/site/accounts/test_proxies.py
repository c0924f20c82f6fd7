from ipaddress import ip_network

import pytest
from django.test import Client


def seen(peer, **forwarded):
    request = Client(REMOTE_ADDR=peer).get("/healthz", headers=forwarded).wsgi_request
    return request.scheme, request.META["REMOTE_ADDR"]


@pytest.mark.parametrize("is_https", [False, True])
def test_with_no_proxy_named_the_headers_mean_nothing_and_no_redirect_loops(settings, is_https):
    settings.SECURE_SSL_REDIRECT = is_https
    claim = {"x-forwarded-for": "192.0.2.1", "x-forwarded-proto": "http" if is_https else "https"}
    assert seen("127.0.0.1", **claim) == ("https" if is_https else "http", "127.0.0.1")
    assert Client().get("/").status_code == 200


@pytest.mark.parametrize(
    ("peer", "hops", "expected"),
    [
        ("10.0.0.1", "192.0.2.1", ("https", "192.0.2.1")),
        ("::ffff:10.0.0.1", "192.0.2.9, 192.0.2.1:4711, 10.0.0.2", ("https", "192.0.2.1")),
        ("10.0.0.1", "10.0.0.9, [2001:db8::1]:4711", ("https", "2001:db8::1")),
        ("10.0.0.1", "192.0.2.9, unknown", ("https", "10.0.0.1")),
        ("10.0.0.1", "", ("https", "10.0.0.1")),
        ("192.0.2.7", "10.0.0.1", ("http", "192.0.2.7")),
    ],
)
def test_only_what_a_named_proxy_adds_is_believed(settings, peer, hops, expected):
    settings.EARMARK_TRUSTED_PROXIES = [ip_network("10.0.0.0/8")]
    assert seen(peer, **{"x-forwarded-for": hops, "x-forwarded-proto": "https"}) == expected
