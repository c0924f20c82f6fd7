import pytest
from django.db import InternalError

from annotation.models import Benchmark
from annotation.services.db.consistent_reads import read_one_moment


def rename():
    Benchmark.objects.update(name="other")


def delete():
    Benchmark.objects.get().jobs.all().delete()


def create():
    Benchmark.objects.create(name="other")


@pytest.mark.parametrize("write", [rename, delete, create])
def test_a_reading_cannot_write_and_writing_works_again_afterwards(imported, write):
    imported()
    with pytest.raises(InternalError, match="read-only transaction"):
        read_one_moment(write)
    assert [(each.name, each.jobs.count()) for each in Benchmark.objects.all()] == [("b", 1)]
    write()
    assert [(each.name, each.jobs.count()) for each in Benchmark.objects.all()] != [("b", 1)]
