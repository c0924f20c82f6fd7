"""An audit: people say whether a reply is correct, without knowing what the judge said."""

from collections import defaultdict
from collections.abc import Hashable

from annotation.domain.text import gettext_noop as _
from annotation.kinds.answers import AnswerColumns
from annotation.kinds.marking import Marking
from annotation.kinds.measuring import LISTEN_TO_REPLIES
from annotation.kinds.settings import Setting
from annotation.stats.alt_test import EPSILONS

TARGET = Setting(
    "target",
    "Target agreement",
    {f"{points / 100}": f"More than {points}%" for points in (95, 80, 85, 90, 97, 98, 99)},
    "The report tests whether the judge agrees with people at least this often.",
)
ALLOCATION = Setting(
    "allocation",
    "Mix of verdicts",
    {"proportional": "As in the whole run", "equal": "Equal numbers of each"},
    "Equal numbers tell you more about a rare verdict, but make the overall figures less precise.",
    # The sentence on the sample tells it.
    in_methods={"equal": ""},
)
EPSILON = Setting(
    "epsilon",
    "Auditors",
    {f"{epsilon}": f"{people.capitalize()} (ε = {epsilon})" for epsilon, people in EPSILONS.items()},
    "The alternative annotator test asks more of the judge when the auditors are less expert.",
)

INSTRUCTIONS = _("""\
Read the question, the answer key and the reply. Play the clip only if you need it.

- **Correct**: the reply gives the same answer as the answer key, even if in other words.
- **Incorrect**: the reply gives a different answer, several answers, or no answer.
- **Cannot tell**: you cannot decide what the reply means.

Compare the reply only with the answer key. If the answer key itself looks wrong, also flag the item.
""")


class JudgeAudit(Marking):
    name = "judge-audit"
    title = _("Judge audit")
    summary = (
        "Tests a judge model. People mark a sample of the replies that it has marked. "
        "The report shows how often they agree with it."
    )
    procedure = (
        "Annotators saw the question, the key and the reply, but not the judge's verdict, "
        "and marked the reply as correct, incorrect or undecidable."
    )
    settings = (TARGET, ALLOCATION, EPSILON, LISTEN_TO_REPLIES)
    default_instructions = INSTRUCTIONS
    workflow_class = "annotation.services.audits.workflow.AuditWorkflow"
    report_class = "annotation.services.audits.kind_report.AuditKindReport"
    form_class = "annotation.web.audits.forms.AuditForm"
    planner_class = "annotation.services.audits.audit_planning.AuditPlanner"
    replies_route = "audit-outputs"


def votes_by_unit(answers: AnswerColumns) -> dict[int, dict[Hashable, str]]:
    votes: dict[int, dict[Hashable, str]] = defaultdict(dict)
    for unit, person, code in zip(answers.unit.tolist(), answers.person.tolist(), answers.answer_summary, strict=True):
        votes[unit][person] = answers.summaries[code]["verdict"]
    return votes


KIND = JudgeAudit()
