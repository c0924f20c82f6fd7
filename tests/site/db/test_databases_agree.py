"""What would otherwise differ between SQLite and PostgreSQL."""

import json

from django.apps import apps
from django.db import models
from django.db.models.fields.json import KT

from annotation.models import Benchmark

AWKWARD = {"zebra": [1e22, 1.0, -0.0, 0.1 + 0.2], "a": {"yy": "ü", "b": None}, "10": 2**70}


def test_json_keeps_its_key_order_and_its_numbers_however_it_is_written():
    Benchmark.objects.bulk_create(Benchmark(name=name, sources=AWKWARD) for name in "ab")
    Benchmark.objects.create(name="c", sources=AWKWARD)
    _, last = (Benchmark.objects.create(name=name, sources={}) for name in "de")
    Benchmark.objects.filter(name="d").update(sources=AWKWARD)
    last.sources = AWKWARD
    Benchmark.objects.bulk_update([last], ["sources"])
    stored = Benchmark.objects.values_list("sources", flat=True)
    assert list(map(json.dumps, stored)) == [json.dumps(AWKWARD)] * 5


def test_json_can_still_be_queried():
    Benchmark.objects.create(name="a", sources=AWKWARD)
    Benchmark.objects.create(name="b", sources={})
    found = Benchmark.objects.filter(sources__has_key="zebra", sources__a__yy="ü").exclude(sources={})
    assert list(found.values_list("name", KT("sources__a__yy"), "sources__a__yy")) == [("a", "ü", "ü")]
    assert Benchmark.objects.values("sources").annotate(n=models.Count("pk")).count() == 2


def test_no_model_uses_the_json_field_that_reorders_keys():
    fields = (field for model in apps.get_app_config("annotation").get_models() for field in model._meta.fields)
    assert [str(field) for field in fields if type(field) is models.JSONField] == []
