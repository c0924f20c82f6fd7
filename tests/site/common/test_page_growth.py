"""An admin's page makes as many queries for a large benchmark as for a small one, and no more steps for each item."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Answer, Dispute, Study
from benchmarks.datasets import xmodbench_like
from benchmarks.pages import admin_pages
from benchmarks.simulated_answers import fill
from tests.site.helpers.driving import command
from tests.support.files import mmau_record
from tests.support.runs import add_run


def test_no_admin_page_makes_more_queries_for_more_items_people_and_answers(imported, admin):
    sizes, pages = {"small": (24, 4), "large": (72, 12)}, {}
    for name, (items, people) in sizes.items():
        imported([mmau_record(n, task=f"task {n % 3}", audio_id="./clips/0.wav") for n in range(items)], name)
        command("study", name, f"--benchmark={name}", "--kind=baseline", "--answers=3", "--seed=1")
        fill(Study.objects.get(name=name), people, leave=2)
        add_run(f"{name}-model", ["ABC"[n % 3] for n in range(items)], name)
        disputed = Dispute.objects.filter(item__benchmark__name=name).earliest("pk")
        pages[name] = admin_pages(name, name, disputed.item_id)

    def queries_for(path):
        with CaptureQueriesContext(connection) as made:
            assert admin.get(path).status_code == 200, path
        return len(made)

    counts = {page: [queries_for(pages[name][page]) for name in sizes] for page in pages["small"]}
    assert {page: (small, large) for page, (small, large) in counts.items() if large > small} == {}


@pytest.mark.sqlite_only
def test_no_admin_page_goes_through_all_the_items_for_each_item(admin, tmp_path):
    """SQLite plans without statistics, so an index that is made for one query can spoil another at any size."""

    def steps_for(path):
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 100)
        assert admin.get(path).status_code == 200, path
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    work = {}
    for name, items in (("small", 120), ("large", 480)):
        command("import", xmodbench_like(tmp_path / name, items), f"--name={name}")
        command("study", name, f"--benchmark={name}", "--kind=baseline", "--answers=3", "--seed=1")
        fill(Study.objects.get(name=name), 18, leave=2)
        work[name] = {page: steps_for(path) for page, path in admin_pages(name, name).items()}
    # Four times the items, and five for the pages that go through both benchmarks. Squared, it would be sixteen.
    assert {page: steps for page, steps in work["large"].items() if steps > 7 * max(work["small"][page], 10)} == {}


def test_a_page_of_units_lists_the_votes_of_over_a_thousand_people(study, admin):
    study(12, 150)
    fill(Study.objects.get(), 1500)
    assert Answer.objects.values("enrolment").distinct().count() > 1000
    assert len(admin.get("/studies/s/items/").context["rows"]) == 12
