"""Find the studies whose names cannot be published, such as `pilot-marisol`."""

from collections.abc import Collection

from django.db.models import Q

from annotation.domain.names import mentions_any
from annotation.models import LogEntry, Person, Role


def named_for_annotators(benchmark_id: int, study_names: Collection[str]) -> set[str]:
    """Return those of the names that hold a part of an annotator's name, or did when that name was erased."""
    annotators = Person.objects.filter(Q(role=Role.ANNOTATOR) | Q(has_changed_role=True), benchmark=benchmark_id)
    people = annotators.values_list("name", flat=True)
    return mentions_any(study_names, people) | named_for_erased(benchmark_id).intersection(study_names)


def named_for_erased(benchmark_id: int) -> set[str]:
    erasures = LogEntry.objects.filter(benchmark_number=benchmark_id, action=LogEntry.Action.ERASURE)
    return set(erasures.values_list("study", flat=True))
