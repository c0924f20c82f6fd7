from argparse import ArgumentParser
from typing import Any

from annotation.domain.fluency import read_languages
from annotation.http.links import link_path
from annotation.management.base import EarmarkCommand, Result, owned_study, site_address
from annotation.models import Role
from annotation.services.accounts.access import COMMAND
from annotation.services.studies import people


class Command(EarmarkCommand):
    help = "Add a person to a study, and print their personal link"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument("name", help="the person's name, or a pseudonym")
        parser.add_argument(
            "--role", choices=Role.values, default=Role.ANNOTATOR.value, help="the person's role (default: annotator)"
        )
        parser.add_argument(
            "--keep-link", action="store_true", help="if the person already has a working link, do not make a new one"
        )
        parser.add_argument(
            "--language",
            action="append",
            default=[],
            metavar="L",
            help="a language that they speak, such as de, de:native, or de:7 for 7 years of fluency; may be repeated",
        )

    def run(self, **options: Any) -> Result:
        study = owned_study(options["study"])
        role, languages = Role(options["role"]), read_languages(options["language"])
        names, keep = [options["name"]], options["keep_link"]
        [(person, token)] = people.invite(COMMAND, study.benchmark, names, role, study, languages, keep_links=keep)
        if warning := people.lack_of_language(study, person):
            self.stderr.write(warning)
        return {"link": token and site_address() + link_path("join", token), "token": token}

    def describe(self, result: Result) -> list[str]:
        return [result["link"] or "The link that they already have opens this study too."]
