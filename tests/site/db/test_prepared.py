"""Prepared queries lean on the ORM's insides, so each is held against the ORM itself."""

from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.forms import model_to_dict
from django.utils import timezone

from annotation.models import Answer, Assignment, Seat, Seen
from annotation.models.prepared import UnsupportedQuery, insert, prepared, prepared_update, update
from annotation.services.studies import answering
from review_app.postgres import base as postgres
from tests.site.helpers.driving import Annotator


def assignments(ids, since, *, answered):
    found = Assignment.every.filter(pk__in=ids, shown_at__gt=since, answer__isnull=not answered)
    return found.select_related("answer", "translation", "unit__item").order_by("shown_at")


def facts(assignment):
    return [
        row and model_to_dict(row)
        for row in (assignment, assignment.answer, assignment.translation, assignment.unit, assignment.unit.item)
    ]


@pytest.fixture
def answered(study):
    study(4)
    ann = Annotator("a")
    ann.answer(note="100% 'sure' %s")
    ann.answer("wrong", flag=True, note="Ünclear")
    return tuple(Assignment.every.values_list("pk", flat=True))


@pytest.mark.parametrize(("is_answered", "expected"), [(True, 2), (False, 1)])
def test_it_gives_what_the_orm_gives_in_one_query(answered, is_answered, expected, django_assert_num_queries):
    since = timezone.now() - timedelta(hours=1)
    with django_assert_num_queries(1):
        found = list(map(facts, prepared(assignments)(answered, since, answered=is_answered)))
    assert found == list(map(facts, assignments(answered, since, answered=is_answered)))
    assert len(found) == expected


def test_it_is_built_once_for_each_shape_and_takes_new_values_each_time(answered):
    built = []

    @prepared
    def ids_of(ids):
        built.append(ids)
        return Assignment.every.filter(pk__in=ids).values_list("pk")

    assert [ids_of((each,)) for each in answered] == [[(each,)] for each in answered]
    assert (ids_of(()), len(ids_of(answered)), len(built)) == ([], 4, 3)


@pytest.mark.parametrize("note", ["100% 'sure' %s", "Ünclear"])
def test_a_constant_stays_text(answered, note):
    noted = prepared(lambda ids, *, note: Answer.objects.filter(note=note, assignment__in=ids).values_list("note"))
    assert noted(answered, note=note) == [(note,)]
    assert noted(answered, note=f"\\' OR '' = '' --{note}%") == []


@pytest.mark.parametrize(
    "build",
    [
        lambda pk: Seat.objects.filter(pk=pk).values("pk"),
        lambda pk: Seat.objects.filter(pk=pk).values_list("pk", flat=True),
        lambda pk: Seat.objects.filter(pk=pk).values_list("pk", named=True),
        lambda pk: Seat.objects.filter(pk=pk).annotate(twice=F("number") * 2),
        lambda pk: Seat.objects.filter(pk=pk).prefetch_related("unit"),
        lambda pk: Seat.objects.filter(pk=pk).values_list("state").distinct().order_by("number"),
        lambda pk: Seat.objects.filter(pk=pk).union(Seat.objects.all()),
        lambda pk: Seat.objects.filter(pk=pk) if pk else Seat.objects.all(),
        lambda pk: Seat.objects.filter(state=f"state {pk}"),
    ],
)
def test_a_query_that_it_would_get_wrong_is_refused(build):
    with pytest.raises(UnsupportedQuery):
        prepared(build)(1)


def test_an_update_of_a_slice_and_an_argument_of_another_type_are_refused():
    with pytest.raises(UnsupportedQuery, match="slice"):
        prepared_update(lambda pk: (Seat.objects.filter(pk__gt=pk)[:1], {"returned": 1}))(1)
    with pytest.raises(UnsupportedQuery, match="cannot be a list"):
        prepared(lambda ids: Seat.objects.filter(pk__in=ids))([1, 2])


@pytest.mark.postgres_only
def test_postgresql_keeps_a_plan_for_a_while(answered, monkeypatch):
    seats = prepared(lambda number: Seat.objects.filter(number=number, state="held").values_list("returned"))
    for _ in range(10):
        seats(1)

    def kept_plan():
        with connection.cursor() as cursor:
            cursor.execute("SELECT name FROM pg_prepared_statements WHERE statement LIKE '%\"number\" = ($1)%'")
            [[name]] = cursor.fetchall()
            return "".join(line for [line] in cursor.execute(f"EXPLAIN EXECUTE {name}(1)").fetchall())

    assert "$1" in (before := kept_plan())
    assert "'held'" in before
    connection.cursor().execute("SET LOCAL cpu_tuple_cost = 1000")
    seats(1)
    assert kept_plan() == before
    monkeypatch.setattr(postgres, "SECONDS_FOR_A_PLAN", 0)
    seats(1)
    assert kept_plan() != before


def test_writes_read_back_through_the_orm(answered):
    said = {"sequence": 5, "outcome": "skipped", "data": {"é": [1, None]}, "listening": [], "seconds": 0.1}
    assignment = Assignment.objects.get(pk=answered[0])
    answer = Answer(assignment=assignment, enrolment=assignment.enrolment, revision=assignment.revision, **said)
    insert(answer)
    answer.note = "changed"
    update(answer, "note")
    stored = Answer.objects.get(pk=answer.pk)
    assert (model_to_dict(stored), stored.created_at) == (model_to_dict(answer), answer.created_at)

    until = timezone.now() + timedelta(days=1)
    prepared_update(lambda ids, at: (Seat.objects.filter(assignment__in=ids, state="held"), {"expires_at": at}))(
        answered, until
    )
    assert Seat.objects.filter(expires_at=until).count() == 2

    answer.pk += 1
    with pytest.raises(LookupError):
        update(answer, "note")


def test_a_duplicate_is_refused_unless_conflicts_are_ignored(answered):
    seen, before = Seen.objects.first(), Seen.objects.count()
    insert(seen, ignore_conflicts=True)
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(seen)
    assert Seen.objects.count() == before


def test_progress_gives_no_number_where_too_many_are_left_to_count(study, monkeypatch):
    study(4)
    monkeypatch.setattr(answering, "MOST_COUNTED", 3)
    ann, url = Annotator("a"), "/api/v1/studies/s/progress/"
    assert ann.client.post(url).json() == {"done": 0, "left": None}
    ann.answer()
    assert ann.client.post(url).json() == {"done": 1, "left": 3}
    assert ann.client.post(f"{url}?count=0").json() == {}
