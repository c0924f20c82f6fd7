"""Items that models and people get right without hearing them. The list orders a review, and never drops an item."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotation.domain.errors import Refusal
from annotation.domain.outputs import Mark
from annotation.domain.progress import Progress, no_progress
from annotation.domain.replies.run_variant import WITHOUT_AUDIO
from annotation.kinds.alterations import WITH_IMAGES
from annotation.models import Ballot, Benchmark, Role, Run, Study
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.batches import lists_by
from annotation.services.runs.entrants import model_of, option_ids, present_attempts, present_marks
from annotation.services.runs.graders import graders_of, own_grader
from annotation.services.runs.human_choices import chosen_in
from annotation.services.runs.no_audio import items_with_audio, runs_without_audio
from annotation.services.runs.suspects import review_of
from annotation.stats.proportions import chance_of_at_least

SIGNIFICANCE = 0.05
ABOVE_CHANCE, ACROSS_ORDERS, ONE_POSITION = "above-chance", "across-orders", "one-position"
MAY_BE_LUCK, NO_OPTIONS = "may-be-luck", "no-options"
EVIDENCE = {
    ABOVE_CHANCE: "Above chance",
    ACROSS_ORDERS: "Right in several option orders",
    ONE_POSITION: "Right with the key in one position only",
    MAY_BE_LUCK: "May be luck",
    NO_OPTIONS: "No options to guess from",
}


class Guess(NamedTuple):
    """One person's answer, or one model's in one option order, given without hearing the item."""

    is_right: bool
    options: int
    key_at: int
    is_by_model: bool
    guesser: int | str
    """The person's id, or the model's name."""
    is_simulated: bool


class GuessCount(NamedTuple):
    right: int
    tries: int


@dataclass(frozen=True)
class GuessableItem:
    item: int
    id: str
    models: GuessCount
    people: GuessCount
    guessers: GuessCount
    """The models and people who tried it, and those of them who were right in most of their tries."""
    key_positions: int
    """The number of different positions in which the key stood in the right answers."""
    is_right_across_orders: bool
    """Whether some model was mostly right, and with the key in several positions."""
    chance: float | None
    p: float | None
    """The probability that at least this many of the models and people are right by luck."""
    has_simulated: bool

    @property
    def sides(self) -> tuple[GuessCount, GuessCount]:
        return self.models, self.people

    @property
    def evidence(self) -> str:
        if self.p is None:
            return NO_OPTIONS
        # Models that always say "A" are all right, for as long as the key stays in that position.
        if self.p <= SIGNIFICANCE:
            return ABOVE_CHANCE if self.key_positions > 1 else ONE_POSITION
        return ACROSS_ORDERS if self.is_right_across_orders else MAY_BE_LUCK

    @property
    def share_right(self) -> float:
        return (self.models.right + self.people.right) / (self.models.tries + self.people.tries)

    @property
    def evidence_title(self) -> str:
        return EVIDENCE[self.evidence]

    def to_json(self) -> dict[str, Any]:
        counts = {"models": self.models._asdict(), "people": self.people._asdict(), "key_positions": self.key_positions}
        test = {"guessers": self.guessers._asdict(), "chance": self.chance, "p": self.p, "evidence": self.evidence}
        return {"id": self.id, **counts, **test, "simulated": self.has_simulated}


@dataclass(frozen=True)
class Guessable:
    tried: int
    """The number of items with audio that anyone answered without hearing them."""
    items: Sequence[GuessableItem]
    """Those that had mostly right tries, or that most models and people got right, strongest evidence first."""

    @property
    def above_chance(self) -> int:
        return sum(item.evidence == ABOVE_CHANCE for item in self.items)

    @property
    def across_orders(self) -> int:
        return sum(item.evidence == ACROSS_ORDERS for item in self.items)


def guessable_in(actor: Actor, benchmark: Benchmark) -> Guessable:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    with_audio, guesses = items_with_audio(benchmark), defaultdict[int, Counter[Guess]](Counter)
    for source in (_by_people(benchmark), _by_models(benchmark)):
        for item, guess in source:
            if item in with_audio:
                guesses[item][guess] += 1
    names = benchmark.items.order_by("position").values_list("pk", "source_id") if guesses else []
    found = (_judged(pk, name, list(guesses[pk].elements())) for pk, name in names if pk in guesses)
    items = [each for each in found if each.share_right > 0.5 or 2 * each.guessers.right > each.guessers.tries]
    items.sort(key=lambda each: (list(EVIDENCE).index(each.evidence), each.p or 0, -each.share_right))
    return Guessable(len(guesses), items)


def review_guessable(
    actor: Actor, benchmark: Benchmark, top: int, name: str = "", answers: int = 1, progress: Progress = no_progress
) -> Study:
    """Open an item review of the `top` first items that are answered right without audio."""
    require_role(actor, benchmark.pk, Role.OWNER)
    if not (found := guessable_in(actor, benchmark).items):
        raise Refusal("No item was mostly answered right without its audio, so there is nothing to review.")
    return review_of(actor, benchmark, [each.item for each in found], top, "guessable", name, answers, progress)


def _judged(item: int, name: str, guesses: Sequence[Guess]) -> GuessableItem:
    right = [guess for guess in guesses if guess.is_right]
    models, people = (
        GuessCount(*(sum(guess.is_by_model == side for guess in each) for each in (right, guesses)))
        for side in (True, False)
    )
    # A model that likes one option's wording picks it in every order. So its orders are one guess, and not many.
    by_guesser = lists_by(((guess.is_by_model, guess.guesser, guess.is_simulated), guess) for guess in guesses).values()
    winners = [own for own in by_guesser if 2 * sum(guess.is_right for guess in own) > len(own)]
    offered = ([guess.options for guess in own if guess.options] for own in by_guesser)
    chances = tuple(sorted(1 / min(own) for own in offered if own))
    return GuessableItem(
        item,
        name,
        models,
        people,
        GuessCount(len(winners), len(by_guesser)),
        len({guess.key_at for guess in right}),
        any(len({guess.key_at for guess in own if guess.is_right}) > 1 for own in winners),
        sum(chances) / len(chances) if chances else None,
        chance_of_at_least(sum(any(guess.options for guess in own) for own in winners), chances) if chances else None,
        any(guess.is_simulated for guess in guesses),
    )


def _by_people(benchmark: Benchmark) -> Iterator[tuple[int, Guess]]:
    """Yield the answers of baselines without audio, and those of people who did not play it."""
    simulated = set(benchmark.people.filter(is_simulated=True).values_list("pk", flat=True))
    for study in benchmark.studies.order_by("pk"):
        if not study.kind.joins_leaderboard:
            continue
        is_withheld = study.settings["inputs"] in WITHOUT_AUDIO
        if is_withheld or study.settings.get("listen") != "full":
            chosen = chosen_in([study])
            given = present_attempts(chosen, study.settings["inputs"] in WITH_IMAGES)
            rows = (given.key >= 0) & (is_withheld | chosen.is_unplayed)
            columns = (given.item, given.is_right, given.options, given.key, chosen.person)
            for item, is_right, options, key, person in zip(*(each[rows].tolist() for each in columns), strict=True):
                yield item, Guess(is_right, options, key if options else -1, False, person, person in simulated)


def _by_models(benchmark: Benchmark) -> Iterator[tuple[int, Guess]]:
    """Yield one guess for each model and option order. Replies in one order are not independent, and so vote."""
    runs = defaultdict(list)
    for run in runs_without_audio(benchmark):
        runs[model_of(run), run.is_simulated].append(run)
    for (model, is_simulated), own in runs.items():
        lead = Counter[tuple[int, tuple[str, ...], int]]()
        for item, order, key_at, is_right in (reply for run in own for reply in _replies_of(run)):
            lead[item, order, key_at] += 1 if is_right else -1
        for (item, order, key_at), votes in lead.items():
            yield item, Guess(votes > 0, len(order), key_at, True, model, is_simulated)


def _replies_of(run: Run) -> Iterator[tuple[int, tuple[str, ...], int, bool]]:
    """Yield each reply's item, option order, key position and mark, by the present keys."""
    marks, own_orders = present_marks(run, own_grader(run, graders_of(run))), option_ids(run)
    outputs, voted = run.outputs.exclude(item=None), dict[int, tuple[int, str]]()
    columns = ("pk", "item", "revision", "order", "revision__key_position", "item__revision__key_position")
    rekeyed = set[int]()
    for pk, item, revision, order, then, now in outputs.values_list(*columns).iterator():
        own = own_orders[revision]
        if pk in marks and not own:
            yield item, (), -1, marks[pk] == Mark.RIGHT
        elif pk in marks and now is not None:
            if run.votes_read_by:
                voted[pk] = item, own[now]
                rekeyed |= {pk} if then != now else set()
            elif own[now] in (offered := tuple(order or own)):
                yield item, offered, offered.index(own[now]), marks[pk] == Mark.RIGHT
    ballots = Ballot.objects.filter(output__run=run).values_list("output", "order", "choice", "is_right")
    for pk, order, choice, is_right in ballots.iterator() if voted else ():
        if pk in voted and (key := voted[pk][1]) in order:
            yield voted[pk][0], tuple(order), order.index(key), choice == key if pk in rekeyed else bool(is_right)
