"""Who is asking, and what they may reach. Every loader here also authorises."""

from dataclasses import dataclass
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet

from annotation.domain.errors import Forbidden, NotFound, NotSignedIn
from annotation.domain.text import tidy, unstorable
from annotation.models import Benchmark, Item, Person, Role, Study
from annotation.models.people import Authored

M = TypeVar("M", bound=Model)

_RANK = {Role.ANNOTATOR.value: 1, Role.ADJUDICATOR.value: 2, Role.OWNER.value: 3}


@dataclass(frozen=True)
class Actor:
    admin: User | None = None
    people: tuple[Person, ...] = ()
    """The people whom the actor is signed in as: at most one for each role in each benchmark."""
    exports_of: int | None = None
    """The benchmark whose exports a read-only token opens."""
    is_command: bool = False

    @property
    def is_admin(self) -> bool:
        return self.is_command or self.admin is not None

    @property
    def is_known(self) -> bool:
        return self.is_admin or bool(self.people) or self.exports_of is not None

    def person_in(self, benchmark_id: int) -> Person | None:
        """Return who they are in the benchmark: of several people, the one with the highest role."""
        there = (person for person in self.people if person.benchmark_id == benchmark_id)
        return max(there, key=lambda person: _RANK[person.role], default=None)

    def has_role(self, benchmark_id: int, role: Role) -> bool:
        """Tell whether the actor has that role in the benchmark, or a higher one. An admin has every role."""
        person = self.person_in(benchmark_id)
        return self.is_admin or (person is not None and _RANK[person.role] >= _RANK[role])

    def signature(self, benchmark_id: int | None) -> dict[str, Any]:
        """Return the author fields for a row that this actor writes."""
        person = None if self.is_admin or benchmark_id is None else self.person_in(benchmark_id)
        return {"by_admin": self.admin, "by_person": person}


COMMAND = Actor(is_command=True)


def author_of(row: Authored) -> Actor:
    if row.by_person:
        return Actor(people=(row.by_person,))
    return Actor(admin=row.by_admin) if row.by_admin else COMMAND


def require_known(actor: Actor) -> None:
    if not actor.is_known:
        raise NotSignedIn("You are not signed in. Open your personal link.")


def require_admin(actor: Actor) -> None:
    require_known(actor)
    if not actor.is_admin:
        raise Forbidden("Only an admin can do this.")


def require_role(actor: Actor, benchmark_id: int, role: Role, missing: str = "There is no such page.") -> None:
    require_known(actor)
    if actor.has_role(benchmark_id, role):
        return
    if actor.has_role(benchmark_id, Role.ADJUDICATOR):
        raise Forbidden(f"Only an {role.value} of this benchmark can do this.")
    # The same reply as for something that does not exist, so that names cannot be probed.
    raise NotFound(missing)


def named(rows: QuerySet[M], name: str) -> M | None:
    return None if unstorable(name) else rows.filter(name=tidy(name)).first()


def benchmark_for(actor: Actor, name: str, role: Role) -> Benchmark:
    require_known(actor)
    missing = f"There is no benchmark named {name!r}."
    benchmark = named(Benchmark.objects.all(), name)
    if benchmark is None:
        raise NotFound(missing + _alternatives(actor, Benchmark.objects.all()))
    require_role(actor, benchmark.pk, role, missing)
    return benchmark


def study_for(actor: Actor, name: str, role: Role) -> Study:
    require_known(actor)
    missing = f"There is no study named {name!r}."
    studies = Study.objects.all()
    study = named(studies.select_related("benchmark"), name)
    if study is None:
        raise NotFound(missing + _alternatives(actor, studies))
    require_role(actor, study.benchmark_id, role, missing)
    return study


def item_for(actor: Actor, item_id: int, role: Role) -> Item:
    require_known(actor)
    missing = "There is no such item."
    items = Item.objects.filter(pk=item_id)
    item: Item | None = items.with_status().select_related("benchmark", "revision").first()
    if item is None:
        raise NotFound(missing)
    require_role(actor, item.benchmark_id, role, missing)
    return item


def _alternatives(actor: Actor, rows: QuerySet[Any]) -> str:
    names = list(rows.order_by("name").values_list("name", flat=True)[:20]) if actor.is_admin else []
    return f" Choose from: {', '.join(names)}." if names else ""
