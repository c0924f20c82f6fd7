"""The tables in the paper's zip can be read on their own."""

import re
from xml.etree import ElementTree

import pytest

from tests.site.helpers.driving import Annotator, answer_all, audit, command
from tests.site.helpers.exporting import rows_of
from tests.site.helpers.pages import AGREEMENT_PAGE
from tests.support.audits import add_judged, audit_as, honestly


def weighted_score(rows, weight="weight"):
    outputs = {row["item"]: row for row in rows if row[weight]}.values()
    total = sum(float(row[weight]) * float(row["people_score"]) for row in outputs)
    return total / sum(float(row[weight]) for row in outputs)


def test_an_audits_corrected_score_can_be_worked_out_from_its_csv(imported, download, tmp_path):
    imported(20, media=False)
    # The judge passes most replies, some wrongly, so an equal allocation needs its weights.
    replies = ["garbled", *("right" if n % 3 else "wrong" for n in range(1, 20))]
    add_judged("m", replies, j=[0 < n < 16 for n in range(20)])
    add_judged("n", replies[::-1], j=[n < 14 for n in range(20)])
    audit("--run=m", "--run=n", "--sample=22", "--set=allocation=equal", "--answers=2")
    audit_as(Annotator("a"))
    audit_as(Annotator("b"), lambda seat: "incorrect" if "7" in seat["turns"][0]["text"] else honestly(seat), limit=18)
    files, found = download(), command("report", "s")["audit"]
    rows = rows_of(files["answers/verdict.csv"])
    assert {row["people_score"] for row in rows} == {"", "0.0", "0.5", "1.0"}
    assert weighted_score(rows) == pytest.approx(found["corrected_score"]["value"])
    for run in found["by_model"]:
        own = [row for row in rows if row["run"] == run["run"]]
        assert weighted_score(own, "weight_in_run") == pytest.approx(run["corrected_score"]["value"])
    drawn = {
        verdict: {row["item"] for row in rows if row["judge_verdict"] == verdict}
        for verdict in ("correct", "incorrect")
    }
    assert {name: len(items) for name, items in drawn.items()} == {r["stratum"]: r["drawn"] for r in found["confusion"]}
    (tmp_path / "verdict.csv").write_text(files["answers/verdict.csv"])
    assert command("agreement", tmp_path / "verdict.csv")["ratings"] == 40


@pytest.fixture
def split(study):
    """Two people agree on the key once, on another option once, and differ three times."""
    study(5, 2)
    answer_all("a", dict(enumerate(["right", "wrong", "right", "right", "wrong"])))
    answer_all("b", dict(enumerate(["right", "wrong", "wrong", "wrong", "right"])))


def test_shares_are_percentages_in_print_and_fractions_in_csv(split, download):
    files = download()
    assert "| Chance level | 25.0% |" in files["tables/results.md"]
    assert "| Agreement with others |" in files["tables/annotators.md"]
    assert '"Agrees with others"' in files["tables/annotators.csv"]
    assert not re.search(r"\d\.\d{3}", files["tables/results.md"])
    assert "40.0% [" in "".join(ElementTree.fromstring(files["figures/agreement-choice.svg"]).itertext())
    assert {row["Figure"]: row["Value"] for row in rows_of(files["tables/results.csv"])}["Chance"] == "0.25"
    assert not any("%" in text for name, text in files.items() if name.endswith(".csv"))


def test_a_confusion_table_counts_each_pair_once(split, download, admin):
    rows = rows_of(download()["tables/confusion-choice.csv"])
    assert [[row["Option A"], row["Option B"]] for row in rows[:2]] == [["1", "3"], ["", "1"]]
    matrix = admin.get(AGREEMENT_PAGE).text.split('id="confusion"')[1].split("</table>")[0]
    assert sum(map(int, re.findall(r">(\d+)</a>", matrix))) == 5
