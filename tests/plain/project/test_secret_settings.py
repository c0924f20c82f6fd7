import environ
import pytest
from django.core.exceptions import ImproperlyConfigured

from review_app.secret_settings import secret, service_url


def test_a_password_from_a_file_joins_the_address_whatever_it_holds(tmp_path, monkeypatch):
    (tmp_path / "password").write_text("p@ss/w#rd:%41 ü\n")
    monkeypatch.setenv("PLACE", "postgres://earmark@[::1]:5433/name?sslmode=require")
    monkeypatch.setenv("WORD_FILE", str(tmp_path / "password"))
    read = environ.Env.db_url_config(service_url("PLACE", "WORD"))
    assert (read["USER"], read["PASSWORD"], read["PORT"]) == ("earmark", "p@ss/w#rd:%41 ü", 5433)
    assert read["OPTIONS"] == {"sslmode": "require"}


@pytest.mark.parametrize(("name", "words"), [("absent", "cannot be read"), ("blank", "is empty")])
def test_a_file_that_holds_no_secret_is_refused_rather_than_replaced_by_a_default(tmp_path, monkeypatch, name, words):
    (tmp_path / "blank").write_text("\n")
    monkeypatch.setenv("WORD_FILE", str(tmp_path / name))
    with pytest.raises(ImproperlyConfigured, match=f"WORD_FILE names .* {words}"):
        secret("WORD")
