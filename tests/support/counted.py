import json
from statistics import fmean

import numpy as np

from annotation.kinds.counted import Counted
from annotation.stats.arrays import coded


def counted(kind, responses):
    """As they would be read back, had they been stored."""
    stored = [kind.gist(response).columns(response.wording) for response in responses]
    gists, gist = coded(row["gist"] for row in stored)
    return Counted(
        answer=np.arange(len(responses)),
        **{name: np.array([getattr(r, name) for r in responses], int) for name in ("unit", "group", "person")},
        **{name: np.array([row[name] for row in stored], int) for name in ("wording", "offer", "choice")},
        seconds=np.ones(len(responses)),
        heard=np.array([fmean(response.heard or [np.nan]) for response in responses]),
        gist=gist,
        gists=list(map(json.loads, gists)),
        load=lambda ids: [responses[number] for number in ids],
    )
