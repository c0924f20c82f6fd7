from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator
from typing import Any

from annotation.http.links import link_path
from annotation.management.base import EarmarkCommand, Result, owned_study, site_address
from annotation.services.accounts.access import COMMAND
from annotation.services.studies.quality import crowds


class Command(EarmarkCommand):
    help = "Make, change or revoke a study's crowdsourcing link, for a platform such as Prolific"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument(
            "--code", help="the code that participants get when they finish (default: Earmark makes one)"
        )
        parser.add_argument(
            "--screened-out-code",
            metavar="CODE",
            help="the code that participants get after failing the headphone check or the practice",
        )
        parser.add_argument(
            "--limit", type=int, metavar="N", help="the most participants that the link lets in; 0 means no limit"
        )
        parser.add_argument(
            "--prolific",
            action=BooleanOptionalAction,
            help="show a link back to Prolific on the last page (default: yes)",
        )
        either = parser.add_mutually_exclusive_group()
        either.add_argument("--renew", action="store_true", help="make a new link; the old one stops working")
        either.add_argument(
            "--revoke", action="store_true", help="let nobody new join; participants who have joined can continue"
        )

    def run(self, **options: Any) -> Result:
        study = owned_study(options["study"])
        if options["revoke"]:
            crowds.revoke(COMMAND, study)
        link, secret = crowds.set_link(
            COMMAND,
            study,
            completion_code=options["code"],
            screened_out_code=options["screened_out_code"],
            limit=options["limit"],
            is_prolific=options["prolific"],
            renew=options["renew"],
        )
        return {
            "link": secret and site_address() + link_path("crowd", secret) + crowds.query_of(link),
            "is_live": bool(link.digest),
            "participants": crowds.participants_in(study),
            **{name: getattr(link, name) for name in ("limit", "completion_code", "screened_out_code")},
        }

    def describe(self, result: Result) -> Iterator[str]:
        yield (
            result["link"]
            or f"The link is {'active' if result['is_live'] else 'revoked'}. To make a new one, add --renew."
        )
        yield f"Completion code: {result['completion_code']}"
        if result["screened_out_code"]:
            yield f"Code for participants who are screened out: {result['screened_out_code']}"
        yield f"Participants: {result['participants']:,}" + (
            f" (limit: {result['limit']:,})" if result["limit"] else ""
        )
