"""What was mended is reported apart from what reviewers first met."""

import csv
import io
import zipfile

import pytest

from tests.site.helpers import translating
from tests.site.helpers.driving import command
from tests.site.helpers.exporting import bundle, take_as_sound
from tests.site.helpers.images import Reviewer, image_study
from tests.site.helpers.reviewing import Speaker, error, review_study
from tests.site.helpers.translating import record
from tests.support.files import png_bytes

upload, german = translating.upload, translating.german


def mqm_by_round(figures):
    return [(each["round"], each["revised"], each["mqm"]["value"], each["mqm"]["n"]) for each in figures["rounds"]]


@pytest.fixture
def two_rounds(german, upload):
    """Both translations get a major error (5). One is translated anew, and then has none."""
    german(2)
    take_as_sound()
    review_study()
    reviewer = Speaker("a")
    for _ in range(2):
        reviewer.review("reject", errors=[error()])
    upload([record(0, "de", question="Was für ein Tier ist zu hören?")])
    reviewer.review()


def test_mqm_is_reported_for_each_round(two_rounds):
    report = command("report", "t")
    for figures in (report, report["by_language"][0]):
        assert (figures["mqm"]["value"], figures["mqm"]["n"], figures["accept_share"]["value"]) == (5, 2, 0)
        assert mqm_by_round(figures) == [(1, False, 5, 2), (2, False, 0, 1)]
    assert report["annotators"][0]["mqm"]["value"] == 5


def test_the_page_the_paper_and_the_card_keep_rounds_apart(two_rounds, admin):
    assert "Round 2" in admin.get("/studies/t/").text
    with zipfile.ZipFile(io.BytesIO(admin.get("/studies/t/paper/?download").getvalue())) as paper:
        table, methods = (paper.read(name).decode("utf-8-sig") for name in ("tables/rounds.csv", "methods.md"))
    rows = csv.DictReader(io.StringIO(table))
    assert [(row["Round"], float(row["MQM"])) for row in rows] == [("Round 1", 5), ("Round 2", 0)]
    assert "reported apart" in methods
    assert "include both rounds" not in methods
    command("release", "b")
    card = bundle(admin, "release=1")["README.md"].decode()
    scores = [line.split("|") for line in card.splitlines() if "MQM" in line]
    assert [(cells[1].strip(), float(cells[3])) for cells in scores] == [("German, round 1", 5), ("German, round 2", 0)]


def test_a_text_that_a_reviewer_mended_is_not_scored_as_the_machines(german):
    german(1)
    review_study()
    Speaker("a").edit({0: "Was für ein Tier ist zu hören?"}, errors=[error()])
    review_study("again")
    Speaker("b", study="again").review()
    report = command("report", "again")
    assert (report["mqm"]["n"], mqm_by_round(report)) == (0, [(1, True, 0, 1)])


def test_a_replacement_is_not_one_of_the_first_images(tmp_path, admin):
    image_study(tmp_path)
    reviewer = Reviewer("a")
    replaced = {"image": 0, "reasons": ["irrelevant"], "replacement": reviewer.attach("better")}
    reviewer.review(replaced, {"image": 1, "reasons": ["irrelevant"]})
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "item-0__B.png").write_bytes(png_bytes("regenerated"))
    command("images", "b", tmp_path / "new")
    reviewer.review()
    report = command("report", "s")
    assert (report["first_round"]["images"], report["regenerated"]["images"]) == (4, 2)
    assert (report["images"], report["relevant_share"]["value"]) == (4, 0.5)
    rounds = [(each["round"], each["images"], each["relevant_share"]["value"]) for each in report["rounds"]]
    assert rounds == [(1, 4, 0.5), (2, 2, 1)]
    assert "Round 2, replacements" in admin.get("/studies/s/").text
