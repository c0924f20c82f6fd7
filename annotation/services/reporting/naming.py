"""Pseudonyms for a benchmark's people, and the studies whose names cannot be published."""

from collections.abc import Collection
from functools import cached_property

from django.db.models import Q

from annotation.domain.names import is_telling, mentions_any, replace_name, words_of
from annotation.domain.text import tidy
from annotation.models import Benchmark, LogEntry, Participant, Person, Role, Study


class Naming:
    """Names people in a paper. They are numbered as they joined, so each has one pseudonym in all its studies."""

    def __init__(self, benchmark: Benchmark, *, with_names: bool) -> None:
        self.with_names = with_names
        self._people = list(benchmark.people.order_by("pk"))
        self._participants = Participant.objects.filter(benchmark=benchmark).select_related("person")
        self._pseudonyms = {person.pk: f"A{number}" for number, person in enumerate(self._people, 1)}

    def of(self, person: Person) -> str:
        return person.name if self.with_names else self._pseudonyms[person.pk]

    def in_label(self, text: str) -> str:
        """Put pseudonyms into a tag or a study's name. Only whole names go, since a part may be an ordinary word."""
        if self.with_names:
            return text
        lowered, names = tidy(text).lower(), self._whole_names
        for key in sorted((key for key in names if key and key.split()[0] in lowered), key=len, reverse=True):
            text = replace_name(tidy(text), key, names[key])
        return text

    def of_study(self, study: Study) -> str:
        """Return a study's name with pseudonyms in it, or "study" where a part of a name would be left."""
        name = self.in_label(study.name)
        if study.name in named_for_erased(study.benchmark_id):
            return "study"
        return name if self.with_names or not named_for_annotators(study.benchmark_id, [name]) else "study"

    @cached_property
    def _whole_names(self) -> dict[str, str]:
        """Each name's words, in lower case, with its pseudonym. A name that several people share gets "[name]"."""
        names = [(person.name, person) for person in self._people]
        names += [(each.platform_id, each.person) for each in self._participants if each.person_id in self._pseudonyms]
        found: dict[str, str] = {}
        for name, person in names:
            if is_telling(name):
                key, pseudonym = " ".join(words_of(name)), self._pseudonyms[person.pk]
                found[key] = pseudonym if found.get(key, pseudonym) == pseudonym else "[name]"
        return found


def named_for_annotators(benchmark_id: int, study_names: Collection[str]) -> set[str]:
    """Return the names, such as `pilot-marisol`, that hold a part of an annotator's name, or did until its erasure."""
    annotators = Person.objects.filter(Q(role=Role.ANNOTATOR) | Q(has_changed_role=True), benchmark=benchmark_id)
    people = annotators.values_list("name", flat=True)
    return mentions_any(study_names, people) | named_for_erased(benchmark_id).intersection(study_names)


def named_for_erased(benchmark_id: int) -> set[str]:
    erasures = LogEntry.objects.filter(benchmark_number=benchmark_id, action=LogEntry.Action.ERASURE)
    return set(erasures.values_list("study", flat=True))
