"""MMAU's and MMAR's scripts skip records that have no reply field. Their figure stands beside Earmark's."""

import io
import zipfile

import pytest
from django.core.management import call_command

from tests.site.helpers.driving import Annotator, command
from tests.support.files import mmau_record
from tests.support.layouts import as_array

TITLE = "By the official script"


@pytest.fixture
def scored(imported, tmp_path):
    imported(5)

    def run(name, replies, *options):
        records = [mmau_record(n) | ({} if r is None else {"model_output": r}) for n, r in enumerate(replies)]
        (tmp_path / "out.json").write_bytes(as_array(records))
        return command("outputs", "b", tmp_path / "out.json", "--name", name, *options)

    return run


def printed(*arguments):
    call_command(*map(str, arguments), stdout=(output := io.StringIO()))
    return [line for line in output.getvalue().splitlines() if TITLE in line]


def test_it_is_shown_wherever_the_score_is(scored, admin, tmp_path):
    # The script counts an empty reply as wrong, so it gives 2 of 4.
    result = scored("m", ["right 0", "right 1", "", "wrong 3", None])
    official = result["accuracy_by_official_script"]
    assert (result["accuracy"]["value"], official["value"], official["n"]) == (0.4, 0.5, 4)
    assert command("leaderboard", "b")["entrants"][0]["accuracy_by_official_script"] == official
    for [line] in (printed("outputs", "b", tmp_path / "out.json", "--name=m"), printed("leaderboard", "b")):
        assert "50.0%" in line
    for url in (f"/runs/{result['run_id']}/", "/benchmarks/b/models/"):
        assert "50.0%" in admin.get(url).text.lower().partition(TITLE.lower())[2][:600]

    command("study", "a", "--benchmark=b", "--kind=judge-audit", "--run=m", "--judge=mmau", "--sample=2")
    person = Annotator("one", "a")
    person.skip()
    assert person.post(person.next(), verdict="correct").status_code == 200
    assert command("report", "a")["audit"]["by_model"][0]["by_official_script"] == official
    with zipfile.ZipFile(command("paper", "a", "--to", tmp_path)["zip"]) as paper:
        [table] = [paper.read(name).decode() for name in paper.namelist() if name.endswith("results-by-model.md")]
    assert (TITLE in table, "50.0%" in table) == (True, True)


def test_it_is_left_out_where_it_is_the_same(scored, admin):
    result = scored("m", ["right 0", "right 1", "", "wrong 3", "odd 4"])
    assert result["accuracy_by_official_script"] is None
    assert command("leaderboard", "b")["entrants"][0]["accuracy_by_official_script"] is None
    assert TITLE not in admin.get(f"/runs/{result['run_id']}/").text + admin.get("/benchmarks/b/models/").text


def test_it_goes_by_the_scripts_rule_whatever_the_runs_scorer(scored):
    result = scored("m", ["right 0", "A", "A", "wrong 3", None], "--scorer=tolerant", "--inputs=none")
    assert (result["accuracy"]["value"], result["accuracy_by_official_script"]["value"]) == (0.6, 0.25)
    assert command("leaderboard", "b", "--scorer=mmau")["variants"][0]["accuracy_by_official_script"]["value"] == 0.25
