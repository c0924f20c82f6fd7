"""Splits keep their shares, their strata and their linked items, whatever the order of the items."""

from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from annotation.domain.errors import Refusal
from annotation.domain.splits import exported_name, read_shares
from annotation.stats.splitting import SplitMember, assign_splits

SHARES = {"train": Fraction(7, 10), "validation": Fraction(1, 10), "test": Fraction(2, 10)}


@pytest.mark.parametrize("seed", range(20))
def test_each_stratum_and_the_whole_are_within_one_item_of_their_shares(seed):
    random = Random(seed)
    members = [SplitMember(f"q{n}", [], f"s{random.randrange(1 + 3 * seed)}") for n in range(random.randint(1, 300))]
    assigned = assign_splits(members, SHARES, seed)
    for stratum in {member.stratum for member in members} | {None}:
        sizes = Counter(assigned[member.id] for member in members if stratum in (None, member.stratum))
        assert all(abs(sizes[name] - share * sizes.total()) <= 1 for name, share in SHARES.items())
    random.shuffle(members)
    assert assign_splits(members, dict(reversed(SHARES.items())), seed) == assigned


@pytest.mark.parametrize("seed", range(10))
def test_linked_items_stay_together_and_later_ones_join_them(seed):
    random = Random(seed)
    members = [SplitMember(f"q{n}", [f"clip{random.randrange(900)}" for _ in range(1 + n % 2)]) for n in range(300)]
    first = assign_splits(members, SHARES, seed)
    sides = {(link, first[member.id]) for member in members for link in member.links}
    assert len(sides) == len(dict(sides))
    assert Counter(first.values()) == {"train": 210, "validation": 30, "test": 60}
    added = [SplitMember("twin", members[0].links), *(SplitMember(f"new{n}", []) for n in range(99))]
    second = assign_splits([member._replace(split=first[member.id]) for member in members] + added, SHARES, seed)
    assert second.keys() == {member.id for member in added}
    assert second["twin"] == first["q0"]
    assert Counter((first | second).values()) == {"train": 280, "validation": 40, "test": 80}


def test_a_large_group_is_as_likely_to_be_tested_as_a_single_item():
    members = [SplitMember(f"q{n}", ["group"] * (n < 5)) for n in range(50)]
    draws = [assign_splits(members, SHARES, seed) for seed in range(400)]
    for name in ("q0", "q20"):
        assert 55 < sum(draw[name] == "test" for draw in draws) < 105


@pytest.mark.parametrize("typed", ["0.8 0.2", ".8 .2", "0,8 0,2", "80 20", "80% 20%", "8 2", "4/5 1/5", "40 10"])
def test_shares_may_be_typed_in_the_usual_ways(typed):
    assert read_shares(list(zip("ab", typed.split(), strict=True)), 50) == {"a": Fraction(4, 5), "b": Fraction(1, 5)}


@pytest.mark.parametrize(
    "typed", ["a=0.8 b=0.1", "a=1 b=0", "a=-1 b=2", "a=nan", "a=1e999", "a=1/0", "=1", "a=.5 A=.5", "a=", ""]
)
def test_other_shares_are_refused(typed):
    with pytest.raises(Refusal):
        read_shares([tuple(pair.split("=")) for pair in typed.split()], 50)


def test_an_exported_name_is_safe_in_a_path_and_a_command():
    names = ["Test-Mini", "../x'$(id)", "all", "训练", "?"]
    assert list(map(exported_name, names)) == ["test_mini", "x_id", "all_items", "训练", "unassigned"]
