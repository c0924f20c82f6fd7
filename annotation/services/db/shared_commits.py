"""Requests that wait for the same benchmark's lock share one transaction, and so one write to disk.

The first in line does the others' work on its own connection. Nobody is told a result before the commit.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import transaction
from django.utils import translation

from annotation.services.db.locks import lock_benchmark

_SECONDS_IN_LINE = 2

T = TypeVar("T")


@dataclass(eq=False)
class _Request:
    work: Callable[[], Any]
    language: str | None = field(default_factory=translation.get_language)
    called: threading.Event = field(default_factory=threading.Event)
    leads: bool = False
    is_committed: bool = False
    result: Any = None


_guard = threading.Lock()
_lines: dict[int, list[_Request]] = {}
"""The waiting requests of each benchmark that has a leader."""


def commit(benchmark_id: int, work: Callable[[], T]) -> T:
    """Call `work` under `lock_benchmark`. It may be called twice, so it must load its own rows and do nothing else."""
    if transaction.get_autocommit():
        request = _Request(work)
        _wait_in_line(benchmark_id, request)
        if request.leads:
            _lead(benchmark_id, request)
        if request.is_committed:
            result: T = request.result
            return result
    with lock_benchmark(benchmark_id):
        outcome = work()
        if transaction.get_rollback():
            raise transaction.TransactionManagementError("The work caught an error, so nothing of it can be committed.")
        return outcome


def _wait_in_line(benchmark_id: int, request: _Request) -> None:
    with _guard:
        if benchmark_id not in _lines:
            _lines[benchmark_id], request.leads = [], True
            return
        _lines[benchmark_id].append(request)
    if request.called.wait(_SECONDS_IN_LINE):
        return
    # The leader is kept waiting. The database's own timeout is to end each request's wait, not one after the other's.
    with _guard:
        if request in (line := _lines.get(benchmark_id, [])):
            line.remove(request)
            return
    request.called.wait()


def _lead(benchmark_id: int, own: _Request) -> None:
    taken = [own]
    try:
        with lock_benchmark(benchmark_id):
            with _guard:
                taken += _lines[benchmark_id]
                _lines[benchmark_id].clear()
            for request in taken:
                with translation.override(request.language):
                    request.result = request.work()
            # After an error that some work caught, Django rolls back without a word.
            is_sound = not transaction.get_rollback()
        for request in taken:
            request.is_committed = is_sound
    except Exception:
        # All is rolled back. Each now tries alone, so that a refusal reaches only the one who earned it.
        if len(taken) == 1:
            raise
    finally:
        _hand_over(benchmark_id)
        for request in taken:
            request.called.set()


def _hand_over(benchmark_id: int) -> None:
    with _guard:
        if line := _lines[benchmark_id]:
            successor = line.pop(0)
            successor.leads = True
            successor.called.set()
        else:
            del _lines[benchmark_id]
