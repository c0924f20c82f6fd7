"""Reserve the items that have a tag for the people who can judge them."""

from collections.abc import Sequence

from annotation.domain.errors import Refusal
from annotation.domain.text import require_storable, tidy
from annotation.models import Role, Seat, Study, Tag
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.locks import lock_study
from annotation.services.studies import setting_history
from annotation.services.studies.seats import seating
from annotation.services.studies.seats.units import rewind


def set_route(actor: Actor, study: Study, tag: str, value: str, names: Sequence[str]) -> int:
    """Reserve the items with a tag's value for the named people, or with no names for everyone. Return their number."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    require_storable(tag + value, "The tag")
    with lock_study(study):
        study.refresh_from_db()
        enrolled = {name.casefold(): pk for name, pk in study.enrolments.values_list("person__name", "person")}
        if strangers := [name for name in names if tidy(name).casefold() not in enrolled]:
            raise Refusal(f"{strangers[0]!r} is not in this study. Invite them first.")
        items = Tag.objects.filter(item__units__study=study, name=tag, value=value).values("item").distinct().count()
        if names and not items:
            raise Refusal(f"No item in this study has the tag {tag} with the value {value!r}.")
        study.routes = [route for route in study.routes if (route["tag"], route["value"]) != (tag, value)]
        if names:
            people = sorted({enrolled[tidy(name).casefold()] for name in names})
            study.routes.append({"tag": tag, "value": value, "people": people})
        study.save(update_fields=["routes"])
        log.record(actor, log.Action.EDIT, study, setting_history.in_words("routes", len(study.routes)))
        for seat in Seat.objects.filter(assignment__in=study.enrolments.values("ahead")).select_related("assignment"):
            seating.give_back(study, seat)
        rewind(study.enrolments.all())
    return items


def routes_of(study: Study) -> list[tuple[str, str, list[str]]]:
    names = dict(study.enrolments.values_list("person", "person__name"))
    return [(route["tag"], route["value"], sorted(names[pk] for pk in route["people"])) for route in study.routes]
