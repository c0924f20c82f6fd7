"""Reading rows as arrays."""

import struct
from base64 import b64encode
from datetime import UTC, datetime

import numpy as np
import pytest
from django.db.models import BigIntegerField, BooleanField, Case, FloatField, TextField, Value, When

from annotation.domain.hashing import number_for
from annotation.kinds.answers import BRIEF, AnswerSummary
from annotation.models import Benchmark
from annotation.services.db.columns import columns_of


def test_times_are_read_to_the_microsecond():
    fractions = [0, 1, 9_990, 999_999]
    for fraction in fractions:
        made = Benchmark.objects.create(name=f"b{fraction}")
        Benchmark.objects.filter(pk=made.pk).update(created_at=datetime(2033, 5, 18, 3, 33, 20, fraction, UTC))
    ids, times = columns_of(Benchmark.objects.all(), ("pk", int), ("created_at", datetime))
    assert times[np.argsort(ids)].tolist() == [2_000_000_000_000_000 + fraction for fraction in fractions]


def test_a_query_that_cannot_match_gives_empty_columns():
    ids, names = columns_of(Benchmark.objects.filter(pk__in=[]), ("pk", int), ("name", str))
    assert (ids.tolist(), names.values, names.rows()) == ([], [], {})


@pytest.mark.parametrize("order", [(), ("-pk",)])
def test_every_kind_of_column_is_read_exactly(order):
    rows = [(-(2**63), 0.1 + 0.2, "100%s, 'é'", True), (2**63 - 1, None, None, False), (0, 5e-324, "", True)]
    rows += [(1, -1e308, "", False)]
    ids = [Benchmark.objects.create(name=f"b{n}").pk for n in range(len(rows))]
    fields = {int: BigIntegerField(), float: FloatField(), str: TextField(), bool: BooleanField()}
    cases = [
        (Case(*(When(pk=pk, then=Value(cell)) for pk, cell in zip(ids, cells, strict=True)), output_field=field), kind)
        for cells, (kind, field) in zip(zip(*rows, strict=True), fields.items(), strict=True)
    ]
    pks, ints, floats, texts, truths = columns_of(Benchmark.objects.order_by(*order), ("pk", int), *cases)
    numbers = [None if np.isnan(number) else number for number in floats.tolist()]
    read = zip(ints.tolist(), numbers, texts.at(np.arange(len(pks))), truths.tolist(), strict=True)
    assert dict(zip(pks.tolist(), read, strict=True)) == dict(zip(ids, rows, strict=True))
    assert not order or pks.tolist() == ids[::-1]


def test_a_query_that_matches_nothing_gives_empty_columns():
    ids, names = columns_of(Benchmark.objects.all(), ("pk", int), ("name", str))
    [alone] = columns_of(Benchmark.objects.all(), ("pk", int))
    assert (ids.tolist(), names.values, alone.tolist()) == ([], [], [])


def test_whole_numbers_alone_are_read_exactly():
    numbers = {Benchmark.objects.create(name=str(n)).pk: n for n in (-(2**63), 2**63 - 1, 2**53 + 1, 0, -1)}
    column = Case(*(When(pk=pk, then=Value(n)) for pk, n in numbers.items()), output_field=BigIntegerField())
    pks, read = columns_of(Benchmark.objects.all(), ("pk", int), (column, int))
    assert dict(zip(pks.tolist(), read.tolist(), strict=True)) == numbers


def test_truth_values_among_whole_numbers_are_read_exactly():
    truths = {Benchmark.objects.create(name=str(n), is_demo=n % 2 == 0).pk: n % 2 == 0 for n in range(3)}
    pks, read = columns_of(Benchmark.objects.all(), ("pk", int), ("is_demo", bool))
    assert (read.dtype, dict(zip(pks.tolist(), read.tolist(), strict=True))) == (bool, truths)


def test_a_null_among_whole_numbers_fails_and_does_not_shift_the_rows():
    for name, target in (("a", None), ("b", 7)):
        Benchmark.objects.create(name=name, draft_for=target)
    with pytest.raises(ValueError, match="size"):
        columns_of(Benchmark.objects.all(), ("pk", int), ("draft_for", int))


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_rows_keep_their_texts_in_pieces_of_any_size(monkeypatch, size):
    monkeypatch.setattr("annotation.services.db.columns._ROWS_IN_A_PIECE", size)
    monkeypatch.setattr("annotation.services.db.columns._ROWS_AT_ONCE", size)
    texts = {Benchmark.objects.create(name=f"b{n}", language=text).pk: text for n, text in enumerate("xyxxyxxxz")}
    pks, read = columns_of(Benchmark.objects.all(), ("pk", int), ("language", str))
    assert sorted(zip(pks.tolist(), read.at(np.arange(len(pks))), strict=True)) == sorted(texts.items())


def with_text(name, text):
    return Benchmark.objects.create(name=name, origin=text).pk


@pytest.mark.parametrize("order", [(), ("-pk",)])
def test_an_answers_numbers_are_read_as_they_were_stored(monkeypatch, order):
    monkeypatch.setattr("annotation.services.db.columns._ROWS_IN_A_PIECE", 2)
    efforts = [(0.1 + 0.2, [1, 0.5]), (0, [0]), (86_400.000001, []), (5e-324, [1 / 3])]
    summaries = [AnswerSummary({"at": n}, f"offer {n}", f"choice {n}") for n in range(len(efforts))]
    ids = [
        with_text(f"b{n}", answer_summary.columns(f"wording {n}", *efforts[n])["brief"])
        for n, answer_summary in enumerate(summaries)
    ]
    pks, brief = columns_of(Benchmark.objects.order_by(*order), ("pk", int), ("origin", BRIEF))
    brief = brief[np.argsort(pks)]
    assert sorted(pks.tolist()) == ids
    assert brief["seconds"].tolist() == [seconds for seconds, _ in efforts]
    np.testing.assert_array_equal(brief["heard"], [0.75, 0, np.nan, 1 / 3])
    for name in ("wording", "offer", "choice"):
        assert brief[name].tolist() == [number_for(f"{name} {n}") for n in range(4)]
    assert len(set(brief["answer_summary"].tolist())) == 4


def test_an_empty_record_fails_and_does_not_shift_the_rows():
    with_text("skipped", "")
    with_text("answered", AnswerSummary({}).columns("", 1, [])["brief"])
    with pytest.raises(ValueError, match="size"):
        columns_of(Benchmark.objects.all(), ("pk", int), ("origin", BRIEF))


def test_the_stored_form_of_an_answers_numbers_stays_the_same():
    stored = AnswerSummary({"at": 1}, "offer", "choice").columns("wording", 2.5, [1, 0.5])
    hashes = map(number_for, ("wording", "offer", "choice", '{"at":1}'))
    assert stored == {
        "answer_summary": '{"at":1}',
        "brief": b64encode(struct.pack(">2d4q", 2.5, 0.75, *hashes)).decode(),
    }
