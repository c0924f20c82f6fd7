"""Choose the tests of tests/site that are worth repeating on PostgreSQL.

`--note-statements FILE` writes down the SQL that each test sends. `--covering FILE` then runs just enough tests to send
each statement again: from each place in the source, and with each kind of value. A long test can be chosen step by
step, through the fixture `in_steps`.
"""

import json
import math
import re
import sys
from collections import Counter, defaultdict
from contextlib import contextmanager
from functools import cache, partial
from hashlib import blake2b
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import CharField

# Their subject is the database itself: locks, transactions, migrations, triggers, or the values that it can hold.
ALWAYS = (
    "tests/site/annotating/test_seats.py",
    "tests/site/backups/",
    "tests/site/common/test_hostile_values.py",
    "tests/site/common/test_long_numbers.py",
    "tests/site/db/",
    "tests/site/jobs/",
    "tests/site/log/",
)
STEPS = pytest.StashKey()
"""Where a test's `in_steps` function is kept."""
_SOURCE = f"{Path(__file__).parents[2] / 'annotation'}/"
# These send statements for others, so the place that counts is their caller's.
_GO_BETWEENS = (f"{_SOURCE}models/", f"{_SOURCE}services/db/")
_LITERAL = re.compile(r"""'[^']*'|\b\d+\b|"s\d+_x\d+\"""")
_REPEATED = re.compile(r"(%s|\(%s\)|WHEN \([^()]*\) THEN %s)(,? \1)+")


@cache
def shape_of(sql):
    """Return the statement without its literals, and with one member for each list of values."""
    shape, changes = _LITERAL.sub("%s", sql), 1
    while changes:
        shape, changes = _REPEATED.subn(r"\1", shape)
    return shape


def kind_of(value):
    """Name the value's type, and set apart what SQLite stores but PostgreSQL may refuse."""
    if isinstance(value, str):
        return "NUL" if "\0" in value or "\\u0000" in value else "text"
    if isinstance(value, int):
        return "small number" if abs(value) < 2**15 else "number" if abs(value) < 2**31 else "large number"
    return "not finite" if isinstance(value, float) and not math.isfinite(value) else type(value).__name__


def _place():
    """Return the line of the source that sends the present statement, or nothing if a test sends it."""
    frame, place = sys._getframe(), ""
    while frame := frame.f_back:
        name = frame.f_code.co_filename
        if name.startswith(_SOURCE):
            place = f"{name}:{frame.f_lineno}"
            if not name.startswith(_GO_BETWEENS):
                break
    return place


@cache
def _overlong_query():
    return " UNION ALL ".join(
        f'SELECT 1 FROM "{model._meta.db_table}" WHERE length("{field.column}") > {field.max_length}'
        for model in apps.get_models()
        for field in model._meta.local_fields
        if isinstance(field, CharField) and field.max_length
    )


def holds_overlong_text():
    """Tell whether SQLite holds a text that is longer than its column allows, which PostgreSQL would refuse."""
    return bool(connection.connection.execute(_overlong_query()).fetchall())


class Notes:
    """The plugin behind --note-statements. Several processes may add to one file."""

    def __init__(self, path):
        self.path, self.sent, self.count = path, set(), 0

    def note(self, execute, sql, values, many, context):
        self.count += 1
        # Many rows may come as an iterator, which can be read only once.
        statement = (sql, _place(), frozenset(map(kind_of, () if many else values or ())))
        try:
            return execute(sql, values, many, context)
        except Exception:
            # On PostgreSQL, a statement that fails spoils the rest of its transaction.
            statement += ("failed",)
            raise
        finally:
            self.sent.add(statement)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        result = yield
        # Here, since the rows are gone after the teardown.
        if item.nodeid.startswith("tests/site/") and holds_overlong_text():
            self.sent.add(("overlong text", item.nodeid, frozenset()))
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        if item.get_closest_marker("sqlite_only"):
            return (yield)
        item.stash[STEPS] = partial(self.steps_of, item.nodeid)
        with self.under(item.nodeid), connection.execute_wrapper(self.note):
            return (yield)

    def steps_of(self, test, steps):
        for step in steps:
            with self.under(f"{test}\n{step}"):
                yield step

    @contextmanager
    def under(self, name):
        outer, self.sent, self.count = (self.sent, self.count), set(), 0
        yield
        digests = list({_digest(*statement) for statement in self.sent if statement[1]})
        with self.path.open("ab", buffering=0) as file:
            file.write(json.dumps([name, self.count, digests]).encode() + b"\n")
        self.sent, self.count = outer


@cache
def _digest(sql, place, kinds, *outcome):
    text = repr((shape_of(sql), place, *sorted(kinds), *outcome))
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def needless(notes):
    """Return the tests that send nothing that the others do not.

    `notes` has each test's name, its number of statements (which stands for its cost), and the different ones.
    """
    costs = {name: count + 50 for name, count, _ in notes}
    sent = {name: set(statements) for name, _, statements in sorted(notes)}
    senders = Counter(statement for statements in sent.values() for statement in statements)
    # fsum gives the same sum in any order, and each of pytest's processes must choose the same tests.
    rarity = {name: math.fsum(1 / senders[each] for each in sent[name]) for name in sent}
    left_out = set()
    # Costly tests of common statements go first, so that a statement is left to the cheapest tests that send it.
    for name in sorted(sent, key=lambda name: rarity[name] / costs[name]):
        if not name.startswith(ALWAYS) and all(senders[each] > 1 for each in sent[name]):
            senders.subtract(sent[name])
            left_out.add(name)
    return left_out


def leave_out_needless(items, path):
    """Remove the needless tests from `items`, and return them. A test that is not in the notes stays."""
    notes = [json.loads(line) for line in path.read_text().splitlines()]
    names, steps = needless(notes), defaultdict(list)
    for name, *_ in notes:
        test, is_step, step = name.partition("\n")
        if is_step:
            steps[test] += [step] * (name not in names)
    for item in items:
        if item.nodeid in steps:
            item.stash[STEPS] = lambda _, needed=steps[item.nodeid]: needed
    names -= {test for test, needed in steps.items() if needed}
    left_out = [item for item in items if item.nodeid in names]
    items[:] = [item for item in items if item.nodeid not in names]
    return left_out
