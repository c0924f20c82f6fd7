from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.errors import Refusal
from annotation.domain.text import counted
from annotation.files.text import read_text
from annotation.kinds import all_kinds, kind_named
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, values_by_name
from annotation.management.selection_flags import add_selection, selection_from
from annotation.services.accounts.access import COMMAND
from annotation.services.reporting.kind_reports import report_class_of
from annotation.services.studies.outlook import outlooks
from annotation.services.studies.planning import staffing, studies
from annotation.services.studies.planning.progress import already_accepted, unaskable_units, units_in_use
from annotation.services.studies.selection import StudyScope

_TERMS = {
    "rate": ("AMOUNT", "the pay for one hour, in any currency"),
    "hours_each": ("HOURS", "the most that one person will work"),
    "expected": ("PERCENT", "the value that you expect of the main figure, such as 80"),
}


class Command(EarmarkCommand):
    help = "Make a study, such as a human baseline or an item review"

    def add_arguments(self, parser: ArgumentParser) -> None:
        settings = {s.name: s.usage for kind in all_kinds().values() for s in kind.settings}
        parser.add_argument("name", help="a name for the new study")
        parser.add_argument("--benchmark", required=True, help="the benchmark's name")
        parser.add_argument("--kind", required=True, help=", ".join(all_kinds()))
        parser.add_argument("--answers", type=int, metavar="N", help="for each item (default: 3, or the kind's own)")
        parser.add_argument(
            "--language", action="append", default=[], metavar="L", help="ask in this one; may be repeated"
        )
        parser.add_argument("--sample", type=int, metavar="N", help="ask this many items (default: all)")
        parser.add_argument(
            "--run", action="append", default=[], metavar="R", help="ask about this run's replies; may be repeated"
        )
        parser.add_argument("--judge", default="", help="the judge or rule to audit (default: the run's first judge)")
        parser.add_argument("--stratify", default="", metavar="TAG", help="keep this tag's proportions in the sample")
        parser.add_argument("--seed", type=int, default=1, help="for the sample and the order of items (default: 1)")
        parser.add_argument("--instructions", type=Path, metavar="FILE", help="in Markdown")
        listed = ", ".join(f"{name}={values}" for name, values in settings.items())
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=listed)
        parser.add_argument(
            "--reopen-decisions", action="store_true", help="let a baseline dispute items that a decision has kept"
        )
        parser.add_argument(
            "--needs-review", action="store_true", help="ask only what is not accepted, disputed or being asked already"
        )
        add_selection(parser)
        planning = parser.add_argument_group("planning")
        planning.add_argument(
            "--plan", action="store_true", help="make nothing, and print the people, hours, cost and interval instead"
        )
        for name, (metavar, words) in _TERMS.items():
            planning.add_argument(
                f"--{name.replace('_', '-')}", type=float, metavar=metavar, help=f"with --plan, {words}"
            )

    def run(self, **options: Any) -> Result:
        plan = studies.StudyPlan(
            **{name: options[name] for name in ("name", "kind", "seed")},
            answers=kind_named(options["kind"]).default_answers if options["answers"] is None else options["answers"],
            scope=StudyScope(
                options["sample"],
                options["stratify"],
                selection_from(options),
                languages=options["language"],
                runs=options["run"],
                judge=options["judge"],
                only_what_is_left=options["needs_review"],
            ),
            instructions=options["instructions"] and read_text(options["instructions"], options["encoding"]),
            reopens_decisions=options["reopen_decisions"],
            settings=values_by_name(options["set"], "KEY=VALUE"),
        )
        terms = outlooks.PlanTerms(**{name: options[name] for name in _TERMS})
        if options["plan"]:
            return outlooks.outlook_of(COMMAND, owned_benchmark(options["benchmark"]), plan, terms).to_json()
        if terms != outlooks.PlanTerms():
            raise Refusal("--rate, --hours-each and --expected are for the plan only. Add --plan, or leave them out.")
        study = studies.create_study(COMMAND, owned_benchmark(options["benchmark"]), plan)
        shortage = staffing.shortage_of(study)
        self.report_class = report_class_of(study.kind)
        return {
            "units": units_in_use(study),
            "unit_noun": study.unit_noun,
            "unaskable": unaskable_units(study),
            "unsuited": study.unsuited,
            "free_text": study.free_text,
            "already_accepted": already_accepted(study),
            "people_needed": shortage.people,
            "people_needed_by_language": dict(shortage.by_language),
            **self.report_class.design_json(COMMAND, study),
        }

    def describe(self, result: Result) -> Iterator[str]:
        if "in_words" in result:
            yield from result["in_words"]
            yield "Nothing was made. To make the study, run the command without --plan."
            return
        yield f"The study asks {counted(result['units'], result['unit_noun'])}."
        yield from self.report_class.design_lines(result)
        if result["already_accepted"]:
            accepted = counted(result["already_accepted"], result["unit_noun"])
            yield f"That includes {accepted} already accepted. To leave such items out of a study, use --needs-review."
        if result["unaskable"]:
            unaskable = counted(result["unaskable"], result["unit_noun"])
            yield f"{unaskable} cannot be shown or scored, and will be asked once fixed."
        if result["unsuited"]:
            yield f"{counted(result['unsuited'], 'item')} cannot be asked under this protocol, and stay out."
        yield f"It needs {counted(result['people_needed'], 'person', 'people')}: earmark invite STUDY NAME"
        for language, people in result["people_needed_by_language"].items():
            yield f"  {people} with --language {language}:native, or years of fluency such as {language}:7"
