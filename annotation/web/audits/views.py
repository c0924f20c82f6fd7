"""Read the outputs behind an audit's figures."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation.domain.text import letter
from annotation.http.actors import actor_of
from annotation.http.long_requests import report_by_job_if_long
from annotation.http.tags import parse_tag
from annotation.models import Role
from annotation.services.accounts.access import study_for
from annotation.services.audits.audit_evidence import FINDINGS, SHOWN, CaseFilter, evidence_of, title_of, units_of
from annotation.services.items import votes
from annotation.stats.audit_sample import STRATA
from annotation.web.common.pages import benchmark_page, page_of


@require_safe
def outputs(request: HttpRequest, name: str) -> HttpResponse:
    actor, query = actor_of(request), request.GET
    study = study_for(actor, name, Role.ADJUDICATOR)
    report_by_job_if_long(request, study)
    evidence = evidence_of(actor, study)
    tag, value = parse_tag(query.get("tag", ""))
    named = {
        field: query[field]
        for field in ("show", "judge", "said", "people", "run", "language", "unit")
        if query.get(field)
    }
    wanted = CaseFilter(**named, tag=tag, value=value)
    page = page_of(request, evidence.matching(wanted))
    units = list(units_of(list(page)))
    cast, judge = votes.votes_by_unit(units), wanted.judge or evidence.judge
    rows = []
    for case, unit in zip(page, units, strict=True):
        assert unit.output is not None
        asked = unit.output.asked
        reasoning = {verdict.judge: verdict.reasoning for verdict in unit.output.verdicts.all()}
        others = [name for name, said in evidence.verdicts.items() if name != judge and unit.pk in said]
        rows.append(
            {
                "case": case,
                "unit": unit,
                "asked": asked,
                "options": [(letter(position), option) for position, option in enumerate(asked.options)],
                "votes": cast[unit.pk],
                "verdicts": [
                    (title_of(name), evidence.verdicts[name][unit.pk], reasoning.get(name, ""))
                    for name in (judge, *others)
                ],
            }
        )
    choices = {
        "lists": {show: title for show, (title, _) in SHOWN.items()},
        "judges": {name: title_of(name) for name in evidence.verdicts},
        "findings": FINDINGS,
        "strata": STRATA,
    }
    context = {"study": study, "page": page, "rows": rows, "wanted": wanted, "judge": judge, "runs": evidence.runs}
    return benchmark_page(request, "audits/outputs.html", study.benchmark, "studies", **context, **choices)
