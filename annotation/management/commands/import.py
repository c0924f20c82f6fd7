from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack
from textwrap import indent
from typing import Any

from annotation.domain.text import counted
from annotation.formats import all_formats
from annotation.formats.choices import KeyStyle
from annotation.formats.mapping import parse_pairs
from annotation.formats.parts.column_maps import COLUMN_FIELDS
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, progress_bar, values_by_name
from annotation.services.accounts.access import COMMAND
from annotation.services.imports import importing
from annotation.services.imports.choices import ImportChoices
from annotation.services.storage.bucket_sources import on_disk
from annotation.services.translations import translation_counts

_EXAMPLES = 5


class Command(EarmarkCommand):
    help = "Import a benchmark from a data file, a folder or a zip, a new version of one, or another source"
    file_flags = ["--encoding", "--zip-encoding", "--sheet"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", help="the data file, folder or zip to import. It may be s3://BUCKET/PATH in Earmark's own bucket"
        )
        parser.add_argument(
            "--name", required=True, help="the benchmark's name. If it is in use, the file becomes a new version"
        )
        parser.add_argument("--media", help="the folder or zip with the clips and images (default: beside the file)")
        parser.add_argument(
            "--format", default="", help=f"the file's format: {', '.join(all_formats())} (default: detected)"
        )
        parser.add_argument(
            "--language", default="", help="the questions' language code, such as de (default: as before, or en)"
        )
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            metavar="FIELD=COLUMN",
            help=f"say which column of a table holds a field, as in --map question=Wording. The fields are "
            f"{', '.join(COLUMN_FIELDS)}. It also takes options=question (the options are in the question's text), "
            f"options=yes-no, key={'|'.join(KeyStyle)} (how the answers are written) and separator=TEXT",
        )
        parser.add_argument(
            "--records",
            default="",
            metavar="PATH",
            help="where the items are in a nested file, as field names joined by dots: data.questions (default: found)",
        )
        sources = parser.add_argument_group("merging several files")
        sources.add_argument("--add", action="store_true", help="add the file to the benchmark as another source")
        sources.add_argument(
            "--tag",
            action="append",
            default=[],
            metavar="TAG=VALUE",
            help="a tag for all the file's items; may be repeated (default with --add: source=NAME)",
        )
        sources.add_argument(
            "--source",
            default="",
            metavar="NAME",
            help="the name of a new source, or of the one that this file replaces (default: detected)",
        )
        sources.add_argument("--prefix", default="", help="put this before each id, if another source has the same ids")
        parser.add_argument(
            "--even-if-exported", action="store_true", help="take the benchmark's own export as its new version"
        )
        parser.add_argument(
            "--confirm",
            default="",
            metavar="NAME",
            help="type the name again to allow a version that removes or replaces most items",
        )
        parser.add_argument(
            "--dry-run",
            action="store_true",
            help="show how the file would be read and what would change, but store nothing",
        )

    def run(self, **options: Any) -> Result:
        names = ("name", "format", "language", "dry_run", "encoding", "zip_encoding", "sheet", "confirm")
        given = {name: options[name] for name in (*names, "add", "source", "prefix", "even_if_exported")}
        given["tags"] = values_by_name(options["tag"], "TAG=VALUE")
        pairs = options["map"] + [f"records={options['records']}"] * bool(options["records"])
        choices = ImportChoices(**given, mapping=parse_pairs(pairs))
        with progress_bar() as progress:
            with ExitStack() as copies:
                is_alone = options["media"] is None
                path = copies.enter_context(on_disk(COMMAND, options["path"], progress, with_neighbours=is_alone))
                media = None if is_alone else copies.enter_context(on_disk(COMMAND, options["media"], progress))
                result = importing.import_path(COMMAND, choices, path, media, progress)
            if not choices.dry_run:
                # It loads every kind of job, which the items need not wait for.
                from annotation.services.operations import worker

                benchmark = owned_benchmark(choices.name)
                worker.finish_probes(benchmark, progress)
                result["findings"] = translation_counts.all_finding_counts(benchmark)
        return result | {"dry_run": choices.dry_run}

    def describe(self, result: Result) -> Iterator[str]:
        if result.get("is_own_export"):
            yield from result["notes"]
            return
        verb = "Would import" if result["dry_run"] else "Imported"
        yield f"{verb} {counted(result['items'], 'item')} in the {result['format']} format."
        if result["is_added"] or result["sources"] > 1:
            tags = "".join(f", with the tag {name}={value}" for name, value in result["tags"].items())
            yield f"The source is named {result['source']}{tags}."
        yield from (f"  {field}: {columns}" for field, columns in result.get("mapping", {}).items())
        for title, key in (("tags", "tag_columns"), ("not shown, but kept for exports", "unused_columns")):
            yield from [f"  {title}: {', '.join(result[key])}"] if result.get(key) else []
        yield from ("\n" + indent("\n".join(lines), "    ") + "\n" for lines in result.get("examples", ()))
        yield from result["notes"]
        if "differences" in result:
            words = {kind: "in conflict" if kind == "clashing" else kind for kind in result["differences"]}
            yield ", ".join(f"{result[kind]:,} {word}" for kind, word in words.items()) + "."
            for kind, differences in result["differences"].items():
                for each in differences[: None if kind == "clashing" else _EXAMPLES]:
                    parts = "; ".join(dict.fromkeys(change["what"] for change in each["changes"]))
                    yield f"  {words[kind]}: {each['id']}" + f" ({parts})" * bool(parts)
            if result["clashing"]:
                yield "Edits made in Earmark are kept. To see or settle the conflicts: earmark conflicts BENCHMARK"
        if result.get("warning"):
            yield f"{result['warning']} To apply it, give the name again with --confirm."
        for code, items in result["findings"].items():
            yield f"  {code}: {counted(items, 'item')}"
        if "missing-media" in result["findings"]:
            remedy = "--media FOLDER" if result["dry_run"] else "earmark media BENCHMARK FOLDER"
            yield f"To supply the missing files: {remedy}"
