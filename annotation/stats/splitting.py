"""Divide items among splits: by a seed, in given shares within each stratum, and with linked items on one side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import floor
from typing import NamedTuple

from annotation.stats.sampling import seeded_order


class SplitMember(NamedTuple):
    id: str
    links: Iterable[Hashable]
    """Items that have a link in common stay together."""
    stratum: str = ""
    split: str = ""
    """The split that it has and keeps. Empty if it needs one."""
    counts: bool = True
    """Whether the shares are about it. If not, it only draws the items that are linked to it to its split."""


def assign_splits(members: Sequence[SplitMember], shares: Mapping[str, Fraction], seed: int) -> dict[str, str]:
    """Return a split for each member that has none, by id. The order of the members and of the shares plays no part."""
    assigned: dict[str, str] = {}
    free = {}
    for block in linked_blocks(members):
        waiting = [member for member in block if not member.split]
        if had := Counter(sorted(member.split for member in block if member.split)):
            assigned |= dict.fromkeys((member.id for member in waiting), had.most_common(1)[0][0])
        else:
            free[min(member.id for member in block)] = block
    counted = [(member.stratum, assigned.get(member.id, member.split)) for member in members if member.counts]
    room = _quotas(Counter(stratum for stratum, split in counted if not split or split in shares), shares, seed)
    room.subtract(pair for pair in counted if pair[1] in shares)
    room_in_all = Counter({split: sum(n for (_, own), n in room.items() if own == split) for split in sorted(shares)})
    # Large blocks go first, so that single items can even out the shares.
    for name in sorted(seeded_order(free, seed, "splits"), key=lambda name: -len(free[name])):
        sizes = Counter(member.stratum for member in free[name])
        fitting = [split for split in room_in_all if all(room[each, split] >= n for each, n in sizes.items())]
        spare = {split: sum(room[stratum, split] for stratum in sizes) for split in room_in_all}
        if fitting:
            chosen = _drawn({split: spare[split] for split in fitting}, f"split:{seed}:{name}")
        else:
            chosen = max(spare, key=lambda split: spare[split] + room_in_all[split])
        room.subtract({(stratum, chosen): n for stratum, n in sizes.items()})
        room_in_all[chosen] -= len(free[name])
        assigned |= dict.fromkeys((member.id for member in free[name]), chosen)
    return assigned


def linked_blocks(members: Sequence[SplitMember]) -> list[list[SplitMember]]:
    """Return the sets of members that are linked to each other, directly or through others."""
    parents = list(range(len(members)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_with: dict[Hashable, int] = {}
    for index, member in enumerate(members):
        for link in member.links:
            parents[root(index)] = root(first_with.setdefault(link, index))
    blocks = defaultdict(list)
    for index, member in enumerate(members):
        blocks[root(index)].append(member)
    return list(blocks.values())


def _quotas(sizes: Mapping[str, int], shares: Mapping[str, Fraction], seed: int) -> Counter[tuple[str, str]]:
    """Round each stratum's shares to whole items. Rounding errors are carried on, so that small strata add up too."""
    quotas, owed = Counter[tuple[str, str]](), dict.fromkeys(sorted(shares), Fraction())
    for stratum in seeded_order(sizes, seed, "strata"):
        exact = {split: shares[split] * sizes[stratum] for split in owed}
        for split, size in exact.items():
            quotas[stratum, split] = floor(size)
            owed[split] += size % 1
        roundable = sorted((split for split in owed if exact[split] % 1), key=lambda split: -owed[split])
        for split in roundable[: sizes[stratum] - sum(map(floor, exact.values()))]:
            quotas[stratum, split] += 1
            owed[split] -= 1
    return quotas


def _drawn(weights: Mapping[str, int], seed_text: str) -> str:
    """Draw a name in proportion to its weight, by a hash, so that any machine and Python version repeats it."""
    ticket = int.from_bytes(hashlib.sha256(seed_text.encode()).digest()) % sum(weights.values())
    return next(name for name, weight in weights.items() if (ticket := ticket - weight) < 0)
