import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping

MAX_SEED = 2**32 - 1


def seeded_order(names: Iterable[str], seed: int, purpose: str) -> list[str]:
    """Shuffle names by a hash of each with the seed and purpose, so any machine and Python version repeats it."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{purpose}:{seed}:{name}".encode()).digest())


def stratified_sample(strata: Mapping[str, str], size: int, seed: int) -> list[str]:
    """Draw from a mapping of name to stratum. Strata get places in proportion, by largest remainder."""
    members = defaultdict(list)
    for name in seeded_order(strata, seed, "sample"):
        members[strata[name]].append(name)
    quotas = {stratum: divmod(size * len(names), len(strata)) for stratum, names in members.items()}
    spare = size - sum(whole for whole, _ in quotas.values())
    rounded_up = set(sorted(seeded_order(quotas, seed, "strata"), key=lambda stratum: -quotas[stratum][1])[:spare])
    return [
        name for stratum, names in members.items() for name in names[: quotas[stratum][0] + (stratum in rounded_up)]
    ]
