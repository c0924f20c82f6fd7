from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotation.domain.errors import Refusal
from annotation.domain.text import counted
from annotation.domain.translations import TermRule
from annotation.formats.glossaries import clean_term
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, split_pair
from annotation.services.accounts.access import COMMAND
from annotation.services.translations import glossaries, translation_counts
from annotation.services.translations.translation_uploads import target_language


class Command(EarmarkCommand):
    help = "List or change the terms that a language's translations must use, avoid or keep"
    file_flags = ["--encoding", "--sheet"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument(
            "file",
            type=Path,
            nargs="?",
            help="a table of terms to add, with the columns source and target, and optionally rule and note",
        )
        parser.add_argument("--language", required=True, help="the code of the translations' language, such as de")
        parser.add_argument(
            "--require",
            action="append",
            default=[],
            metavar="SOURCE=TARGET",
            help="SOURCE must be translated as TARGET, as in pitch=Tonhöhe",
        )
        parser.add_argument(
            "--forbid",
            action="append",
            default=[],
            metavar="[SOURCE=]TARGET",
            help="translations must not contain TARGET. With SOURCE, this holds only where the source has that term",
        )
        parser.add_argument(
            "--keep", action="append", default=[], metavar="SOURCE", help="this term must stay untranslated"
        )
        parser.add_argument("--note", default="", help="a note that reviewers see beside the terms given here")
        parser.add_argument(
            "--remove", action="append", default=[], metavar="TEXT", help="remove every term that has this text"
        )
        parser.add_argument("--replace", action="store_true", help="remove all terms that are not in the file")

    def run(self, **options: Any) -> Result:
        benchmark = owned_benchmark(options["benchmark"])
        language = target_language(benchmark, options["language"])
        if options["replace"] and not options["file"]:
            raise Refusal("--replace needs a file to replace the glossary with.")
        given = [(TermRule.REQUIRED, *split_pair(pair, "SOURCE=TARGET")) for pair in options["require"]]
        given += [
            (TermRule.FORBIDDEN, source, target) for source, _, target in (p.rpartition("=") for p in options["forbid"])
        ]
        given += [(TermRule.KEEP, source, "") for source in options["keep"]]
        terms = [clean_term(rule, source, target, options["note"]) for rule, source, target in given]
        added, notes = 0, tuple[str, ...]()
        with glossaries.changing(benchmark, language):
            before = glossaries.terms_of(COMMAND, benchmark, language).count()
            ids = [pk for text in options["remove"] for pk in glossaries.ids_of(COMMAND, benchmark, language, text)]
            glossaries.remove_terms(COMMAND, benchmark, language, ids)
            if options["file"]:
                reading = {name: options[name] for name in ("replace", "encoding", "sheet")}
                added, notes = glossaries.add_table(COMMAND, benchmark, language, options["file"], **reading)
            added += glossaries.add_terms(COMMAND, benchmark, language, terms)
        rows = [asdict(row.term) for row in glossaries.terms_of(COMMAND, benchmark, language)]
        return {
            "terms": rows,
            "added": added,
            "removed": before + added - len(rows),
            "findings": translation_counts.items_with_findings(benchmark, [language]),
            "notes": notes,
        }

    def describe(self, result: Result) -> Iterator[str]:
        yield from result["notes"]
        for term in result["terms"]:
            sides = " = ".join(filter(None, [term["source"], term["target"]]))
            yield f"  {term['rule']:<9} {sides}" + (f"  ({term['note']})" if term["note"] else "")
        yield f"{counted(len(result['terms']), 'term')}: {result['added']:,} added, {result['removed']:,} removed."
        if against := result["findings"].get("glossary"):
            yield f"Not following the glossary: {counted(against, 'translation')}."
