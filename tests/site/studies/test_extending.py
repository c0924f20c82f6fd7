"""The check, format and kinds that docs/architecture.md shows, each added as it says."""

import importlib
import json
import re
import sys
from itertools import product
from pathlib import Path

import pytest

from annotation.checks import all_checks
from annotation.domain.selection import Selection
from annotation.formats import all_formats
from annotation.kinds import all_kinds
from annotation.services.accounts.access import COMMAND
from annotation.services.studies.planning.studies import StudyPlan, create_study
from annotation.services.studies.selection import StudyScope
from tests.site.helpers.driving import Annotator, command, item, signed_in, status
from tests.support.files import put_media

PAGE = Path(__file__).parents[3] / "docs/architecture.md"
LONG_QUESTION = "word " * 100 + "which?"


@pytest.fixture
def _extended(tmp_path, monkeypatch, settings):
    examples = re.findall(r"```python\n# (annotation/[\w/]+)/(\w+)\.py\n(.*?)```", PAGE.read_text(), re.DOTALL)
    for folder, name, source in examples:
        write(tmp_path / folder / f"{name}.py", source)
        package = importlib.import_module(folder.replace("/", "."))
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / folder)])
    for kind, name in product(("unanimous", "catch-up"), ("annotate", "report", "vote")):
        write(tmp_path / f"kinds/{kind}/{name}.html", f'{{% extends "kinds/baseline/{name}.html" %}}')
    for path, source in re.findall(r"```html\n{# templates/(\S+) #}\n(.*?)```", PAGE.read_text(), re.DOTALL):
        write(tmp_path / path, source)
    settings.TEMPLATES = [each | {"DIRS": [*each["DIRS"], tmp_path]} for each in settings.TEMPLATES]
    forget_members()
    yield
    forget_members()
    for folder, name, _ in examples:
        sys.modules.pop(f"{folder}/{name}".replace("/", "."), None)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def forget_members():
    for members in (all_checks, all_formats, all_kinds):
        members.cache_clear()


def import_quiz(tmp_path, questions):
    records = [
        {"uid": f"item-{n}", "clip": f"{n}.wav", "ask": ask, "replies": ["right", "wrong"], "solution": "right", "x": n}
        for n, ask in enumerate(questions)
    ]
    put_media(tmp_path / "b", [record["clip"] for record in records])
    (tmp_path / "b/quiz.json").write_text(json.dumps(records))
    return records, command("import", tmp_path / "b/quiz.json", "--name=b")


@pytest.mark.usefixtures("_extended")
def test_one_module_each_is_all_it_takes(tmp_path, admin, decide, exported):
    records, imported = import_quiz(tmp_path, ["Which?", LONG_QUESTION])
    assert (imported["format"], imported["findings"]) == ("quiz", {"long-question": 1})

    command("study", "s", "--benchmark=b", "--kind=unanimous", "--answers=3", "--set=listen=none")
    for name, first in (("a", "right"), ("b", "right"), ("c", "wrong")):
        person = Annotator(name)
        person.answer(first)
        person.answer("right")
    assert (status(0), status(1)) == ("disputed", "validated")
    assert command("report", "s")["accuracy"]["value"] == pytest.approx(5 / 6)
    assert "required every answer to be the key" in admin.get("/studies/s/paper/").text
    for page in ("/studies/s/", "/studies/s/agreement/", f"/items/{item().pk}/"):
        assert admin.get(page).status_code == 200
    assert "Someone missed the key" in admin.get("/benchmarks/b/disputes/").text

    decide("rekey", key="o1")
    assert exported() == [records[0] | {"solution": "wrong"}, records[1]]


@pytest.mark.usefixtures("_extended")
@pytest.mark.parametrize("made_by", ["command", "form"])
def test_a_kind_brings_its_own_units_acceptance_and_report(tmp_path, admin, made_by):
    import_quiz(tmp_path, ["Asked before?", "Which?", LONG_QUESTION, "Missed?"])
    create_study(
        COMMAND, item().benchmark, StudyPlan("earlier", scope=StudyScope(selection=Selection(ids=(item(0).source_id,))))
    )
    new_study = "/benchmarks/b/new-study/?kind=catch-up"
    if made_by == "command":
        assert (
            command("study", "s", "--benchmark=b", "--kind=catch-up", "--answers=2", "--set=listen=none")["units"] == 3
        )
    else:
        assert "Make the study" in admin.get(new_study).text
        assert admin.post(new_study, {"name": "s", "answers": 2, "seed": 1, "listen": "none"}).url == "/studies/s/"
    page = admin.get(new_study).text
    assert "Every item is already in a study." in page
    assert "Make the study" not in page

    for name in ("a", "b"):
        person, asked = Annotator(name), []
        assert signed_in(person.link).get("/annotate/s/").status_code == 200
        while (seat := person.next())["seat"]:
            asked.append(seat["turns"][0]["text"])
            person.answer("wrong" if (name, asked[-1]) == ("b", "Missed?") else "right", seat)
        assert sorted(asked) == ["Missed?", "Which?", LONG_QUESTION]
    assert [status(n) for n in (1, 2, 3)] == ["validated", "disputed", "disputed"]
    disputes = admin.get("/benchmarks/b/disputes/").text
    assert "A check found a fault" in disputes
    assert "Someone missed the key" in disputes

    report = command("report", "s")
    assert (report["with_findings"], report["accuracy"]["value"]) == (1, pytest.approx(5 / 6))
    page = admin.get("/studies/s/").text
    assert "Items with a finding: 1" in page
    assert "83.3%" in page
    assert "Automatic checks found faults in 1 of the items." in admin.get("/studies/s/paper/").text
