import json
from base64 import b64decode

import numpy as np

from annotation.kinds.counted import Counted
from annotation.kinds.gists import BRIEF
from annotation.stats.arrays import coded


def counted(kind, responses):
    """As they would be read back, had they been stored."""
    stored = [kind.gist(response).columns(response.wording, 1, response.heard) for response in responses]
    brief = np.frombuffer(b"".join(b64decode(row["brief"]) for row in stored), BRIEF)
    gists, gist = coded(row["gist"] for row in stored)
    return Counted(
        answer=np.arange(len(responses)),
        **{name: np.array([getattr(r, name) for r in responses], int) for name in ("unit", "group", "person")},
        **{name: brief[name].astype(int) for name in ("wording", "offer", "choice")},
        **{name: brief[name].astype(float) for name in ("seconds", "heard")},
        round=np.ones(len(responses), int),
        is_edited=np.zeros(len(responses), bool),
        gist=gist,
        gists=list(map(json.loads, gists)),
        load=lambda ids: [responses[number] for number in ids],
    )
