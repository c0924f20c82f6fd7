"""Benchmarks that release 0.1.0 stored, with labels such as "B." left in their options' texts."""

import json
from pathlib import Path

import pytest
from django.core.management import CommandError

from annotation.formats.parts.labels import labels_of
from annotation.models import Benchmark, Item
from tests.site.helpers.driving import command
from tests.site.helpers.importing import counts
from tests.support.files import mmau_record
from tests.support.layouts import as_lines

CASES = Path(__file__).parents[2] / "cases"
LABELLED = {"choices": ["A.Harp", "B.Horn"], "answer": "B.Horn"}
GERMAN = {"question_de": "Was?", "choices_de": ["A.Harfe", "B.Horn"]}
RECORDS = {
    "table": {"id": "q", "question": "What?", **LABELLED},
    "mmau": mmau_record(0, **LABELLED),
    "translated": {"id": "q", "question": "What?", **LABELLED, **GERMAN},
    "only the translation": {"id": "q", "question": "What?", "choices": ["Harp", "Horn"], "answer": "Horn", **GERMAN},
}


def usual_labels(texts, is_labelled):
    labels = labels_of(texts)
    return labels if all(label.is_usual for label in labels) else ()


@pytest.fixture
def stored(monkeypatch):
    def run(file, *flags):
        with monkeypatch.context() as as_it_was:
            as_it_was.setattr("annotation.formats.choices.labels_of", usual_labels)
            command("import", file, "--name=b", *flags)
        benchmark = Benchmark.objects.get()
        del benchmark.sources[0]["layout"]["keeps_tight_labels"]
        for name in ("second_keys", "is_key_confirmed"):
            benchmark.sources[0]["layout"]["settings"].pop(name, None)
        for columns in benchmark.sources[0]["layout"]["suffixed"].values():
            del columns["keeps_tight_labels"]
        benchmark.save()

    return run


@pytest.mark.parametrize("name", RECORDS)
def test_edits_exports_and_the_next_version_keep_each_label_once(name, stored, tmp_path, admin, exported):
    (file := tmp_path / "f.jsonl").write_bytes(as_lines([RECORDS[name]]))
    stored(file)
    assert exported("all=1") == [RECORDS[name]]
    assert counts(command("import", file, "--name=b", "--dry-run")) == (0, 0, 0, 0)
    item = Item.objects.get()
    first = item.current.content.options[0].text
    assert first == RECORDS[name]["choices"][0]
    form = {"base": 1, "reason": "Plural", "option-o0": first + "s", "key": "o0"}
    assert admin.post(f"/items/{item.pk}/edit/", form).status_code == 302
    for _ in range(2):
        [record] = exported("all=1")
        assert (record["choices"], record["answer"]) == ([first + "s", RECORDS[name]["choices"][1]], first + "s")
        result = command("import", file, "--name=b")
        assert counts(result) == (0, 0, 0, 0)
        assert "under a new name" in result["notes"][-1]


def test_a_benchmark_that_had_no_such_labels_reads_them_in_its_next_version(stored, tmp_path):
    (file := tmp_path / "f.jsonl").write_text(json.dumps(mmau_record(0)))
    stored(file)
    file.write_text(json.dumps(RECORDS["mmau"]))
    command("import", file, "--name=b")
    assert [option.text for option in Item.objects.get().current.content.options] == ["Harp", "Horn"]


@pytest.mark.parametrize(("style", "keys"), [("text", [1, 2, 1, 1]), ("from-1", [0, 1, 3, 2])])
def test_counts_that_were_taken_for_positions_are_asked_about_once(stored, style, keys):
    file = CASES / "counting/items.jsonl"
    stored(file, "--map=key=from-1")
    with pytest.raises(CommandError, match=r"--map key=text.*--map key=from-1"):
        command("import", file, "--name=b")
    command("import", file, "--name=b", f"--map=key={style}")
    assert counts(command("import", file, "--name=b")) == (0, 0, 0, 0)
    assert list(Item.objects.order_by("position").values_list("revision__key_position", flat=True)) == keys
