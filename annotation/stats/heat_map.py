"""The agreement of each two raters, for as many raters as fit in a readable table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.stats.arrays import sums
from annotation.stats.estimate import Estimate
from annotation.stats.peers import Peers

MAX_RATERS = 16


@dataclass(frozen=True)
class HeatMap:
    raters: Sequence[int]
    """The raters shown, starting with those who agree least."""
    cells: Sequence[Sequence[Estimate | None]]
    mean: float
    """The mean closeness of things with two or more votes, each counted once. If nominal, the observed agreement."""
    left_out: int


def heat_map(peers: Peers, most: int = MAX_RATERS) -> HeatMap | None:
    """Build the heat map. Of too many raters, keep those furthest below the mean and their most frequent partners."""
    pairs = peers.pairs
    if not len(pairs.first):
        return None
    shared, total = sums(pairs.first, pairs.shared), sums(pairs.first, pairs.total)
    mean, known = float(total.sum() / shared.sum()), np.flatnonzero(shared)
    chosen = known
    if len(known) > most:
        shortfall = (mean * shared[known] - total[known]) / np.sqrt(shared[known])
        lowest = known[np.argsort(-shortfall, kind="stable")[: most // 2]]
        rest = np.setdiff1d(known, lowest)
        met = sums(pairs.second, pairs.shared * np.isin(pairs.first, lowest))
        chosen = np.concatenate([lowest, rest[np.argsort(-met[rest], kind="stable")[: most - len(lowest)]]])
    raters = chosen[np.argsort(total[chosen] / shared[chosen], kind="stable")].tolist()
    among = np.flatnonzero(np.isin(pairs.first, chosen) & np.isin(pairs.second, chosen)).tolist()
    found = {(int(pairs.first[pair]), int(pairs.second[pair])): peers.of_pair(pair) for pair in among}
    overall = 1 - float(peers.disagreement[peers.ballots.tally.paired].mean())
    return HeatMap(raters, [[found.get((a, b)) for b in raters] for a in raters], overall, len(known) - len(raters))
