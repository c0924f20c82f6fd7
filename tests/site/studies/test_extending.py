"""The check, format and kind that docs/architecture.md shows, each added as it says."""

import importlib
import json
import re
import sys
from pathlib import Path

import pytest

from annotation.checks import all_checks
from annotation.formats import all_formats
from annotation.kinds import all_kinds
from tests.site.helpers.driving import Annotator, command, item, status
from tests.support.files import put_media

PAGE = Path(__file__).parents[3] / "docs/architecture.md"


@pytest.fixture
def _extended(tmp_path, monkeypatch, settings):
    examples = re.findall(r"```python\n# annotation/(\w+)/(\w+)\.py\n(.*?)```", PAGE.read_text(), re.DOTALL)
    for family, name, source in examples:
        (tmp_path / family).mkdir()
        (tmp_path / family / f"{name}.py").write_text(source)
        package = importlib.import_module(f"annotation.{family}")
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / family)])
    (tmp_path / "kinds/unanimous").mkdir()
    for name in ("annotate", "report", "vote"):
        (tmp_path / f"kinds/unanimous/{name}.html").write_text(f'{{% extends "kinds/baseline/{name}.html" %}}')
    settings.TEMPLATES = [each | {"DIRS": [*each["DIRS"], tmp_path]} for each in settings.TEMPLATES]
    forget_members()
    yield
    forget_members()
    for family, name, _ in examples:
        sys.modules.pop(f"annotation.{family}.{name}", None)


def forget_members():
    for members in (all_checks, all_formats, all_kinds):
        members.cache_clear()


@pytest.mark.usefixtures("_extended")
def test_one_module_each_is_all_it_takes(tmp_path, admin, decide, exported):
    records = [
        {"uid": f"item-{n}", "clip": f"{n}.wav", "ask": ask, "replies": ["right", "wrong"], "solution": "right", "x": n}
        for n, ask in enumerate(["Which?", "word " * 100 + "which?"])
    ]
    put_media(tmp_path / "b", [record["clip"] for record in records])
    (tmp_path / "b/quiz.json").write_text(json.dumps(records))
    imported = command("import", tmp_path / "b/quiz.json", "--name=b")
    assert (imported["format"], imported["findings"]) == ("quiz", {"long-question": 1})

    command("study", "s", "--benchmark=b", "--kind=unanimous", "--answers=3", "--set=listen=none")
    for name, first in (("a", "right"), ("b", "right"), ("c", "wrong")):
        person = Annotator(name)
        person.answer(first)
        person.answer("right")
    assert (status(0), status(1)) == ("disputed", "validated")
    assert command("report", "s")["accuracy"]["value"] == pytest.approx(5 / 6)
    assert "needed every answer to be the key" in admin.get("/studies/s/paper/").text
    for page in ("/studies/s/", "/studies/s/agreement/", f"/items/{item().pk}/"):
        assert admin.get(page).status_code == 200
    assert "Someone missed the key" in admin.get("/benchmarks/b/disputes/").text

    decide("rekey", key="o1")
    assert exported() == [records[0] | {"solution": "wrong"}, records[1]]
