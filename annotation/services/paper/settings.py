"""What the methods paragraph says of the settings that an owner can change while a study runs."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from django.db.models import Min

from annotation.domain.text import counted
from annotation.models import Safeguards, Seat, Study
from annotation.services.reporting.wording import listed, were
from annotation.services.studies.setting_history import History


def history_of(study: Study, *names: str) -> History | None:
    """Return the history of some safeguards, or None where the log does not lead to their present values."""
    defaults, present = Safeguards(), Safeguards.objects.filter(study=study).first() or Safeguards()
    history = History(study, {name: getattr(defaults, name) for name in names})
    return history if history.values[-1] == tuple(getattr(present, name) for name in names) else None


def answers_wanted(study: Study) -> Iterator[str]:
    history = History(study, {"answers_wanted": 0})
    if not history.times or not (by_number := history.answers_by_values()):
        return
    # The log has each new number. The oldest seats have the first, until it is lowered: then the log says it.
    logged = History(study, {"first_answers_wanted": 0}).values[1:]
    first = logged[0][0] if logged else study.seats.aggregate(least=Min("out_of"))["least"]
    numbers = [number or first for (number,) in history.values[history.values.index(next(iter(by_number))) :]]
    if len(numbers) == 1:
        return
    rises = {after > before for before, after in pairwise(numbers)}
    if len(rises) > 1:
        yield f"The number of answers per item was changed from {' to '.join(map(str, numbers))} during the study."
    else:
        earlier = by_number.total() - by_number[(study.answers_wanted,)]
        steps = f"{'raised' if True in rises else 'lowered'} from {numbers[0]} to {numbers[-1]}"
        when = "after" if len(numbers) == 2 else "in steps, the last after"
        yield f"The number of answers per item was {steps} {when} {counted(earlier, 'answer')} had been given."
    if False in rises:
        yield f"Where more than {study.answers_wanted} had been given, only the earliest were counted."


def routes(study: Study) -> Iterator[str]:
    """Yield the sentence on routes. Release 0.1.0 did not log them, so some may be older than the log says."""
    history, routed = History(study, {"routes": -1}), "reserved for certain annotators according to their tags"
    if not history.times:
        yield from [f"At the time of this report, some items were {routed}."] * bool(study.routes)
        return
    by_routes = history.answers_by_values()
    if answers := sum(number for (count,), number in by_routes.items() if count > 0):
        when = f" while at least {answers:,} of the answers were given" * (answers < by_routes.total())
        yield f"Some items were {routed}{when}."


def instructions(study: Study) -> Iterator[str]:
    seats = study.seats.filter(state=Seat.State.ANSWERED, assignment__instructions__isnull=False)
    if study.instructions.count() > 1 and (versions := seats.values("assignment__instructions").distinct().count()) > 1:
        yield f"The answers were given under {versions} versions of the instructions."


def cap(study: Study) -> Iterator[str]:
    shares = _answers_under(history_of(study, "cap"), lambda items: counted(items, "item") * bool(items))
    if len(shares) > 1:
        parts = {
            f"under a limit of {items}" if items else "with no limit": answers for items, answers in shares.items()
        }
        yield f"The item limit per annotator changed during the study: {_given(parts)}."
    else:
        yield from (f"Each annotator was limited to {items}." for items in shares if items)


def gold_rule(study: Study) -> Iterator[str]:
    def in_words(threshold: int, minimum: int) -> str:
        rule = f"their accuracy on gold items was below {threshold}% after at least {counted(minimum, 'gold answer')}"
        return rule * bool(threshold)

    shares = _answers_under(history_of(study, "gold_threshold", "gold_minimum"), in_words)
    if len(shares) > 1:
        parts = {
            f"while annotators were paused if {rule}" if rule else "with no such rule": n for rule, n in shares.items()
        }
        yield f"The rule for pausing annotators changed during the study: {_given(parts)}."
    else:
        yield from (f"Annotators were paused if {rule}." for rule in shares if rule)


def _answers_under(history: History | None, in_words: Callable[..., str]) -> dict[str, int]:
    """Count the answers by the words for what held at the time. It is empty if nothing is known or was ever set."""
    shares: dict[str, int] = {}
    for values, answers in history.answers_by_values().items() if history and history.times else ():
        shares[in_words(*values)] = shares.get(in_words(*values), 0) + answers
    return shares


def _given(parts: dict[str, int]) -> str:
    (first, answers), *rest = parts.items()
    lead = f"{were(answers, 'answer')} given {first}"
    return listed([lead, *(f"{number:,} {words}" for words, number in rest)])
