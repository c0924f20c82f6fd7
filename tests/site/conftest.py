"""These tests go through HTTP or a command in this process, then look at the database."""

import json

import pytest

from tests.site.helpers.driving import add_study, command, item, signed_in
from tests.support import statements
from tests.support.files import write_benchmark


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture
def in_steps(request):
    """Wraps the texts that name a loop's independent rounds, so that --covering repeats only some of them."""
    return request.node.stash.get(statements.STEPS, iter)


@pytest.fixture
def imported(tmp_path):
    def run(records=1, name="b", **options):
        return command("import", write_benchmark(tmp_path / name, records, **options), "--name", name)

    return run


@pytest.fixture
def study(imported):
    """Benchmark "b" with study "s", and no listening rule."""

    def make(records=1, answers=3, *options):
        imported(records)
        return add_study("s", answers, *options)

    return make


@pytest.fixture
def admin():
    return signed_in(command("signin")["link"])


@pytest.fixture
def decide(admin):
    def post(ruling, number=0, expect=302, **fields):
        target = item(number)
        form = {"base": target.revision.number, "ruling": ruling, "reason": "Listened twice", **fields}
        reply = admin.post(f"/items/{target.pk}/decide/", form)
        assert reply.status_code == expect, reply.context and reply.context["form"].errors
        return reply

    return post


@pytest.fixture
def edit(admin):
    def post(fields, number=0, expect=302):
        target = item(number)
        reply = admin.post(f"/items/{target.pk}/edit/", {"base": target.revision.number, "reason": "Typo", **fields})
        assert reply.status_code == expect, reply.context and reply.context["form"].errors
        return reply

    return post


@pytest.fixture
def exported(admin):
    def get(query=""):
        reply = admin.get(f"/api/v1/benchmarks/b/export/?{query}")
        assert reply.status_code == 200, reply.content
        text = reply.content.decode()
        return json.loads(text) if text.startswith("[") else [json.loads(line) for line in text.split("\n") if line]

    return get
