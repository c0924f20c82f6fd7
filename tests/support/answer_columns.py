import json
from base64 import b64decode

import numpy as np

from annotation.kinds.answers import BRIEF, AnswerColumns
from annotation.stats.arrays import coded


def counted(kind, responses):
    """As they would be read back, had they been stored."""
    stored = [kind.answer_summary(response).columns(response.wording, 1, response.heard) for response in responses]
    brief = np.frombuffer(b"".join(b64decode(row["brief"]) for row in stored), BRIEF)
    summaries, answer_summary = coded(row["answer_summary"] for row in stored)
    return AnswerColumns(
        answer=np.arange(len(responses)),
        **{name: np.array([getattr(r, name) for r in responses], int) for name in ("unit", "group", "person")},
        **{name: brief[name].astype(int) for name in ("wording", "offer", "choice")},
        **{name: brief[name].astype(float) for name in ("seconds", "heard")},
        subject=np.array([response.unit for response in responses], int),
        is_present=np.ones(len(responses), bool),
        present_key=np.full(len(responses), -1),
        has_changed_items=False,
        round=np.ones(len(responses), int),
        is_edited=np.zeros(len(responses), bool),
        answer_summary=answer_summary,
        summaries=list(map(json.loads, summaries)),
        load=lambda ids: [responses[number] for number in ids],
    )
