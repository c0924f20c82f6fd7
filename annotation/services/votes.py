"""Who said what about an item, for those who may see keys."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from annotation.domain.changes import Change, changes_between
from annotation.domain.item import Content, Media, Option
from annotation.domain.text import letter
from annotation.models import Answer, Hold, Item, Person, Study


@dataclass(frozen=True)
class Vote:
    person: Person
    study: Study
    answer: Answer
    option: Option | None
    """As it read when it was shown."""
    is_counted: bool
    revision_number: int
    instructions_version: int | None
    shown_as: str
    content: Content
    """The revision that was shown."""

    @property
    def proposed(self) -> list[Change]:
        edit = self.study.kind.proposal(self.answer.data)
        return list(changes_between(self.content, edit.applied_to(self.content))) if edit else []

    @property
    def letter(self) -> str:
        return letter(self.content.options.index(self.option)) if self.option else ""

    @property
    def clips(self) -> list[Media]:
        return [media for media in self.content.all_media() if not media.is_image]

    @property
    def heard(self) -> float | None:
        shares = [clip["heard"] for clip in self.answer.listening]
        return min(shares) if shares else None


@dataclass
class OptionTally:
    letter: str
    option: Option
    is_key: bool
    voters: list[Person] = field(default_factory=list)
    is_majority: bool = False


def votes_on(items: Sequence[Item], study: Study | None = None) -> dict[int, list[Vote]]:
    holds = Hold.objects.filter(unit__item__in=items, answer__isnull=False).order_by("unit__study", "answer")
    holds = holds.filter(unit__study=study) if study else holds
    votes = defaultdict(list)
    for hold in holds.select_related(
        "unit__study", "enrolment__person", "answer", "seat__answer", "revision", "instructions"
    ):
        counted = hold.seat.answer if hasattr(hold, "seat") else None
        # They differ only when a change of mind arrived after the study closed.
        for answer in dict.fromkeys(filter(None, [counted, hold.answer])):
            chosen = answer.data.get("option")
            votes[hold.unit.item_id].append(
                Vote(
                    person=hold.enrolment.person,
                    study=hold.unit.study,
                    answer=answer,
                    option=hold.revision.content.option(chosen) if chosen else None,
                    content=hold.revision.content,
                    is_counted=answer == counted,
                    revision_number=hold.revision.number,
                    instructions_version=hold.instructions.version if hold.instructions else None,
                    shown_as=letter(hold.order.index(chosen)) if chosen else "",
                )
            )
    return votes


def tally(item: Item, votes: Sequence[Vote]) -> list[OptionTally]:
    """The counted votes, laid over the item's present options. A vote does not follow its option to a new wording."""
    content = item.current.content
    rows = {o.id: OptionTally(letter(n), o, o.id == content.key) for n, o in enumerate(content.options)}
    for vote in votes:
        if (
            vote.is_counted
            and vote.option
            and vote.option.id in rows
            and rows[vote.option.id].option.meaning == vote.option.meaning
        ):
            rows[vote.option.id].voters.append(vote.person)
    for row in rows.values():
        alike = sum(len(other.voters) for other in rows.values() if other.option.meaning == row.option.meaning)
        row.is_majority = 2 * alike > sum(vote.is_counted for vote in votes)
    return list(rows.values())
