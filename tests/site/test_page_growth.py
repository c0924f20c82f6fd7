"""An admin's page makes as many queries for a large benchmark as for a small one."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Dispute, Study
from benchmarks.pages import admin_pages
from benchmarks.simulated_answers import fill
from tests.site.conftest import command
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
