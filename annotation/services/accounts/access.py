"""Who is asking, and what they may reach. Every loader that takes an actor also authorises."""

from dataclasses import dataclass
from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet

from annotation.domain.errors import Forbidden, NotFound, NotSignedIn
from annotation.domain.text import tidy, unstorable
from annotation.models import Benchmark, Item, Person, Role, Study
from annotation.models.people import Authored

M = TypeVar("M", bound=Model)

_NO_PAGE = "There is no such page."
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

    def person_in(self, benchmark_id: int | None) -> Person | None:
        """Return who they are in the benchmark: of several people, the one with the highest role."""
        there = (person for person in self.people if person.benchmark_id == benchmark_id)
        return max(there, key=lambda person: _RANK[person.role], default=None)

    def has_role(self, benchmark_id: int | None, role: Role) -> bool:
        """Tell whether the actor has that role in the benchmark, or a higher one. An admin has every role."""
        person = self.person_in(benchmark_id)
        return self.is_admin or (person is not None and _RANK[person.role] >= _RANK[role])

    def signature(self, benchmark_id: int | None) -> dict[str, Any]:
        """Return the author fields for a row that this actor writes."""
        return {"by_admin": self.admin, "by_person": None if self.is_admin else self.person_in(benchmark_id)}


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


def require_role(actor: Actor, benchmark_id: int | None, role: Role, missing: str = _NO_PAGE) -> None:
    """Refuse an actor who lacks the role. What belongs to no benchmark is for admins alone."""
    require_known(actor)
    if benchmark_id is None:
        require_admin(actor)
    if actor.has_role(benchmark_id, role):
        return
    if actor.has_role(benchmark_id, Role.ADJUDICATOR):
        raise Forbidden(f"Only an {role.value} of this benchmark can do this.")
    # The same reply as for something that does not exist, so that names cannot be probed.
    raise NotFound(missing)


def named(rows: QuerySet[M], name: str) -> M | None:
    """Return the row that has this name, among rows whose names are unique."""
    return None if unstorable(name) else next(iter(rows.filter(name=tidy(name)).order_by()), None)


def found(rows: QuerySet[M], missing: str) -> M:
    """Return the first of the rows, or raise NotFound with the message `missing`."""
    if (row := rows.first()) is None:
        raise NotFound(missing)
    return row


def row_for(actor: Actor, rows: QuerySet[M], role: Role, missing: str = _NO_PAGE) -> M:
    """Return the first of the rows, if the actor has the role in its benchmark."""
    require_known(actor)
    row = found(rows, missing)
    require_role(actor, cast(Any, row).benchmark_id, role, missing)
    return row


def benchmark_for(actor: Actor, name: str, role: Role) -> Benchmark:
    return _named_for(actor, Benchmark.objects.all(), "benchmark", name, role)


def study_for(actor: Actor, name: str, role: Role) -> Study:
    return _named_for(actor, Study.objects.select_related("benchmark"), "study", name, role)


def item_for(actor: Actor, item_id: int, role: Role) -> Item:
    items: QuerySet[Item] = Item.objects.filter(pk=item_id).with_status().select_related("benchmark", "revision")
    return row_for(actor, items, role, "There is no such item.")


def _named_for(actor: Actor, rows: QuerySet[M], noun: str, name: str, role: Role) -> M:
    require_known(actor)
    missing = f"There is no {noun} named {name!r}."
    if (row := named(rows, name)) is None:
        names = rows.order_by("name").values_list("name", flat=True)[:20] if actor.is_admin else []
        raise NotFound(missing + (f" Choose from: {', '.join(names)}." if names else ""))
    require_role(actor, getattr(row, "benchmark_id", row.pk), role, missing)
    return row
