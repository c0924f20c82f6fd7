"""What the kinds in which reviewers accept, edit or reject share."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean
from typing import Any, cast

from annotation.domain.errors import Refusal
from annotation.kinds.base import Response
from annotation.stats.choices import Poll
from annotation.stats.estimate import Estimate
from annotation.stats.proportions import mean_share
from annotation.stats.ratings import Rated, Scale

VERDICTS = {"accept": "Accepted", "edit": "Edit proposed", "reject": "Rejected"}
OBJECTIONS = {"rejected": "Rejected by a reviewer", "proposal": "A reviewer proposed an edit"}
MAX_TEXT_LENGTH = 20_000


def read_verdict(body: Mapping[str, Any]) -> str:
    verdict = body.get("verdict")
    if not isinstance(verdict, str) or verdict not in VERDICTS:
        raise Refusal(f"'verdict' must be one of: {', '.join(VERDICTS)}.", field="verdict")
    return verdict


def verdict_of(response: Response) -> str:
    return str(response.data["form"]["verdict"])


def verdict_facts(response: Response) -> dict[str, Any]:
    return {"verdict": verdict_of(response), "key_id": response.content.key}


def objection_among(responses: Sequence[Response]) -> str | None:
    """An edit that has been applied objects no more."""
    verdicts = {verdict_of(response) for response in responses if not (response.applied or response.applied_texts)}
    return "rejected" if "reject" in verdicts else "proposal" if "edit" in verdicts else None


def on_the_same_thing(responses: Sequence[Response]) -> list[list[Response]]:
    """Reviews can agree only if their authors were shown the same."""
    alike: dict[Hashable, list[Response]] = defaultdict(list)
    for r in responses:
        alike[r.unit, r.wording, r.content.key, r.texts and tuple(r.texts.rows(r.content))].append(r)
    return list(alike.values())


def verdict_polls(responses: Sequence[Response]) -> list[Poll]:
    return [
        Poll(same[0].unit, same[0].group, list(VERDICTS), None, {each.person: verdict_of(each) for each in same})
        for same in on_the_same_thing(responses)
    ]


def verdict_scale(responses: Sequence[Response]) -> Scale:
    rated = [Rated(cast(int, poll.item), poll.votes) for poll in verdict_polls(responses)]
    return Scale("verdict", "Verdict", rated, categories=VERDICTS)


def verdict_share(responses: Sequence[Response], verdict: str) -> Estimate:
    marks: dict[tuple[int, int], list[bool]] = defaultdict(list)
    for response in responses:
        marks[response.unit, response.group].append(verdict_of(response) == verdict)
    return mean_share(list(map(fmean, marks.values())), len(responses), [group for _, group in marks])
