import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

import review_app.settings


@pytest.fixture
def settings_with(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(review_app.settings.__file__)

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("EARMARK_LEASE_SECONDS", value) for value in ("10m", "0", "-5", "1.5", "9" * 30)),
        *(("EARMARK_SWEEP_SECONDS", value) for value in ("nan", "inf", "0")),
        ("EARMARK_MAX_UPLOAD_MB", "50,000"),
        ("EARMARK_TRUSTED_PROXIES", "127.0.0.1, nginx"),
        *(("EARMARK_URL", value) for value in ("example.org", "https://", "https://example.org/earmark")),
        *(("EARMARK_URL", value) for value in ("http://example.org:port", "http://[::1", "http://example .org")),
        *(("DATABASE_URL", value) for value in ("mysql://u:hush@db/name", "db/name", "postgres://u:hush/x@db/name")),
        ("REDIS_URL", "localhost:6379"),
        ("EARMARK_S3_ENDPOINT", "s3.example.org"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_by_name_and_no_password_is_shown(settings_with, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"^{name} must") as refusal:
        settings_with(**{name: value}, EARMARK_S3_BUCKET="b")
    assert "hush" not in str(refusal.value)


def test_a_store_with_no_bucket_is_not_passed_over(settings_with):
    with pytest.raises(ValueError, match="needs EARMARK_S3_BUCKET"):
        settings_with(EARMARK_S3_ENDPOINT="https://s3.example.org")


def test_blanks_spaces_a_last_slash_and_a_socket_are_taken(settings_with):
    read = settings_with(
        EARMARK_LEASE_SECONDS="",
        EARMARK_SWEEP_SECONDS="0.5",
        EARMARK_HSTS_SECONDS="0",
        EARMARK_ALLOWED_HOSTS="a.example, b.example,",
        EARMARK_URL="https://example.org:8443/",
        DATABASE_URL="postgresql:///earmark",
    )
    numbers = [read[name] for name in ("EARMARK_LEASE_SECONDS", "EARMARK_SWEEP_SECONDS", "SECURE_HSTS_SECONDS")]
    assert numbers == [600, 0.5, 0]
    assert read["ALLOWED_HOSTS"][3:] == ["a.example", "b.example", "example.org"]
    assert (read["EARMARK_URL"], read["DATABASES"]["default"]["NAME"]) == ("https://example.org:8443", "earmark")
