"""Simulated studies, seeded. Honest people differ widely in skill, strictness and speed."""

from collections import namedtuple
from itertools import combinations
from random import Random

import numpy as np
import pytest

from annotation.stats import agreement
from annotation.stats.ballots import ballots_of
from annotation.stats.conduct import Efforts, flags_of
from annotation.stats.confusion import Classes, Confusion
from annotation.stats.peers import Peers
from annotation.stats.ratings import Level, Rated, Scale

RANDOM, CONSTANT, FAST = 0, 1, 2
VERDICTS = ["accept", "edit", "reject"]


Effort = namedtuple("Effort", Efforts._fields, defaults=[-1, 0, -1, False])


def signs(efforts, scale):
    found = flags_of(Efforts(*map(np.array, zip(*efforts, strict=True))), Peers(ballots_of(scale)))
    return {person: [flag.sign for flag in flags] for person, flags in found.items()}


def baseline(seed, people, items, answers, *, cheats=(), has_key=True):
    random, efforts, rated = Random(seed), [], []
    skill = [random.uniform(0.55, 0.95) for _ in range(people)]
    pace = [random.lognormvariate(0, 0.3) for _ in range(people)]
    for unit in range(items):
        votes, ease, length = {}, random.uniform(0.7, 1.2), random.uniform(5, 40)
        for person in random.sample(range(people), answers):
            order = random.sample("kxyz", 4)
            knows = random.random() < skill[person] * ease and not (person == RANDOM and RANDOM in cheats)
            vote = order[0] if person == CONSTANT and CONSTANT in cheats else "k" if knows else random.choice(order)
            seconds = (
                1.5 if person == FAST and FAST in cheats else length * pace[person] * random.lognormvariate(0, 0.5)
            )
            key = order.index("k") if has_key else -1
            efforts.append(Effort(person, unit, seconds, order.index(vote), 4, key, has_key and vote == "k"))
            votes[person] = vote
        rated.append(Rated(unit, votes, "kxyz"))
    return efforts, Scale("choice", "Choice", rated)


def review(seed, people, items, answers, flawed, *, cheats=()):
    random, efforts, rated = Random(seed), [], []
    strictness = [random.uniform(0.4, 0.95) for _ in range(people)]
    for unit in range(items):
        votes, is_flawed = {}, random.random() < flawed
        for person in random.sample(range(people), answers):
            objects = random.random() < (strictness[person] if is_flawed else 0.01)
            votes[person] = random.choice(VERDICTS[1:]) if objects else "accept"
            if person in cheats:
                votes[person] = "accept" if person == CONSTANT else random.choice(VERDICTS)
            efforts.append(Effort(person, unit, 20))
        rated.append(Rated(unit, votes))
    return efforts, Scale("verdict", "Verdict", rated, categories=dict(zip(VERDICTS, VERDICTS, strict=True)))


@pytest.mark.parametrize("has_key", [True, False])
@pytest.mark.parametrize(("people", "items", "answers"), [(6, 100, 6), (8, 400, 2), (200, 4000, 3)])
def test_the_random_the_constant_and_the_fast_are_flagged_and_nobody_else(people, items, answers, has_key):
    found = signs(*baseline(1, people, items, answers, cheats=[RANDOM, CONSTANT, FAST], has_key=has_key))
    assert found == {RANDOM: ["random"], CONSTANT: ["constant"], FAST: ["fast"]}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("items", [800, 3000])
def test_two_hundred_honest_people_raise_no_flag(seed, items):
    assert signs(*baseline(seed, 200, items, 3)) == {}
    assert signs(*review(seed, 200, items, 3, 0.1)) == {}


def test_the_key_shows_who_guesses_among_two_people_or_with_no_overlap():
    assert signs(*baseline(1, 2, 80, 2, cheats=[RANDOM])) == {RANDOM: ["random"]}
    assert signs(*baseline(1, 5, 300, 1, cheats=[RANDOM, CONSTANT])) == {RANDOM: ["random"], CONSTANT: ["constant"]}
    assert signs(*baseline(1, 2, 80, 2, cheats=[RANDOM], has_key=False)) == {}


def test_accepting_everything_is_constant_only_where_the_others_object():
    assert signs(*review(1, 5, 200, 5, 0.02, cheats=[CONSTANT])) == {}
    assert signs(*review(1, 5, 200, 5, 0.3, cheats=[CONSTANT, RANDOM])) == {RANDOM: ["random"], CONSTANT: ["constant"]}


def test_a_guesser_does_not_make_the_lenient_look_constant():
    assert signs(*review(1, 3, 300, 3, 0.01, cheats=[RANDOM])) == {RANDOM: ["random"]}


def test_following_keys_that_are_always_first_is_not_constant():
    efforts = [Effort(person, unit, 9, 0, 4, 0, True) for person in range(3) for unit in range(50)]
    assert signs(efforts, Scale("c", "C", [Rated(n, dict.fromkeys(range(3), "k"), "kxyz") for n in range(50)])) == {}


def test_a_harsh_rater_on_an_ordered_scale_is_not_random():
    random = Random(1)
    truths = random.choices(range(1, 5), k=200)
    votes = [{RANDOM: random.randrange(5), 1: t - 1, 2: t, 3: t, 4: t, 5: t} for t in truths]
    rated = [Rated(n, {person: str(vote) for person, vote in each.items()}) for n, each in enumerate(votes)]
    efforts = [Effort(person, unit, 9) for person in range(6) for unit in range(200)]
    assert signs(efforts, Scale("q", "Q", rated, Level.ORDINAL, {c: c for c in "01234"})) == {RANDOM: ["random"]}


@pytest.mark.parametrize("votes_at_once", [1, 7, 1000])
def test_pairs_confusions_and_leaving_out_match_plain_counting(monkeypatch, votes_at_once):
    monkeypatch.setattr("annotation.stats.peers._VOTES_AT_ONCE", votes_at_once)
    _, scale = review(4, 5, 60, 3, 0.5)
    ballots = ballots_of(scale)
    peers, confusion = Peers(ballots), Confusion(ballots, Classes.of(ballots))
    assert len(peers.pairs.first) == 20
    for pair, (one, other) in enumerate(zip(peers.pairs.first, peers.pairs.second, strict=True)):
        a, b = ballots.raters[one], ballots.raters[other]
        both = [(thing.votes[a], thing.votes[b]) for thing in scale.rated if {a, b} <= thing.votes.keys()]
        assert peers.of_pair(pair).value == pytest.approx(sum(x == y for x, y in both) / len(both))
        assert confusion.between(one, other)[0, 2] == both.count(("accept", "reject"))
    met = [set(pair) for thing in scale.rated for pair in combinations(thing.votes.values(), 2)]
    assert confusion.pairs() == [
        [met.count({a, b}) if row <= column else None for column, b in enumerate(VERDICTS)]
        for row, a in enumerate(VERDICTS)
    ]
    rest = [Rated(t.unit, {p: v for p, v in t.votes.items() if p != ballots.raters[0]}) for t in scale.rated]
    assert peers.without(0) == agreement.of_scale(Scale("v", "V", rest, categories=scale.categories)).alpha
