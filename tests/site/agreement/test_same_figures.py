"""A figure is the same on every page that gives it, and each count names what it counts."""

import io
import re

from django.core.management import call_command

from annotation.domain.outputs import SourceOutput
from annotation.models import Benchmark, Person, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.runs.runs import RunPlan, add_outputs
from annotation.services.studies.planning.studies import set_route
from tests.site.helpers.driving import Annotator, answer_all, audit, command
from tests.site.helpers.images import Reviewer, image_study
from tests.site.helpers.pages import AGREEMENT_PAGE, words
from tests.site.helpers.reviewing import Speaker
from tests.support.audits import add_judged, audit_as
from tests.support.languages import translated_record
from tests.support.pictured import mark

FIGURE = r"[\d.]+% \[[\d.]+%, [\d.]+%\]"


def printed(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def pair_figures(admin):
    """The agreement of the only two people, from each page that has it."""
    one, other = Person.objects.values_list("pk", flat=True)
    pages = {
        AGREEMENT_PAGE: "Observed agreement",
        f"{AGREEMENT_PAGE}pairs/": "Agreement Plot",
        f"{AGREEMENT_PAGE}items/?person={one}&person={other}": "Observed agreement",
    }
    return {re.search(f"{lead}.*?({FIGURE})", words(admin.get(page)))[1] for page, lead in pages.items()}


def test_no_match_on_any_image_has_one_interval_and_says_what_it_rests_on(tmp_path, admin):
    image_study(tmp_path, 3, 2)
    Reviewer("a").review_all({})
    Reviewer("b").review_all({number: [mark(place) for place in range(4)] for number in range(3)})
    # Wilson's bound for none of three, since the four images of an item may stand or fall together.
    assert pair_figures(admin) == {"0.0% [0.0%, 56.1%]"}
    assert "0.0% [0.0%, 56.1%] n = 12 in 3 groups" in words(admin.get(AGREEMENT_PAGE))


def test_a_pair_of_people_has_one_interval(study, admin):
    study(5, 2)
    Annotator("a").finish()
    answer_all("b", {number: "right" if number < 3 else "wrong" for number in range(5)})
    assert len(pair_figures(admin)) == 1


def test_an_audits_agreement_has_one_interval_where_a_tag_covers_the_whole_sample(imported):
    imported([translated_record(n) | {"tags": {"set": "all"}} for n in range(9)], media=False)
    add_judged("m", ["right"] * 6 + ["wrong"] * 3, j=[n < 6 for n in range(9)])
    audit("--run=m", "--sample=6", "--set=allocation=equal")
    audit_as(Annotator("a"))
    found = command("report", "s", "--by=set")["audit"]
    assert found["by_tag"][0]["agreement"] == found["agreement"]


def test_the_agreement_page_gives_one_observed_agreement(study, admin):
    study(2, 3)
    answer_all("a", {0: "right", 1: "right"})
    answer_all("b", {0: "right", 1: "right"})
    answer_all("c", {0: "wrong"})
    # The items' shares are 1/3 and 1. Over pairs of answers it would be 2 of 4.
    page = words(admin.get(AGREEMENT_PAGE))
    assert "Observed agreement 66.7%" in page
    assert "the study's observed agreement of 66.7%" in page
    assert "50.0%" not in page[page.index("Agreement between pairs") : page.index("Confusion matrix")]


def test_an_item_in_three_languages_is_not_called_three_items(imported, admin):
    imported([translated_record(n) | {"tags": {"set": "all"}} for n in range(2)])
    options = ["--benchmark=b", "--kind=baseline", "--answers=2", "--set=listen=none"]
    said = printed("study", "s", *options, *(f"--language={code}" for code in ("en", "de", "ja")))
    assert "The study asks 6 item-language pairs." in said
    for code in ("en", "de", "ja"):
        for name in "ab":
            speaker = Speaker(name + code, code, "s")
            while (seat := speaker.next())["seat"]:
                speaker.answer(None, seat, choice=0)
        replies = [SourceOutput("A", id=f"item-{n}") for n in range(2)]
        run = add_outputs(COMMAND, Benchmark.objects.get(), RunPlan("m", language=code), replies).run
    pages = ["/studies/s/", "/studies/s/items/", AGREEMENT_PAGE, f"{AGREEMENT_PAGE}items/", "/studies/s/paper/"]
    pages += ["/benchmarks/b/models/", "/benchmarks/b/models/items/", f"/runs/{run.pk}/"]
    for text in [*(words(admin.get(page)) for page in pages), printed("leaderboard", "b")]:
        assert re.search(r"\b6 (item-language pairs|outputs)", text), text
        assert not re.search(r"\b6 items", text), text
    assert set_route(COMMAND, Study.objects.get(), "set", "all", ["aen"]) == 2
