from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.replies.run_variant import MODEL_INPUTS
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, progress_bar
from annotation.management.selection_flags import add_selection, selection_from
from annotation.services.accounts.access import COMMAND
from annotation.services.exports import exporting
from annotation.services.exports.choices import NATIVE, ExportChoices, target_names
from annotation.services.items import unheld_tags


class Command(EarmarkCommand):
    help = "Write a benchmark's validated items and their media to a folder"
    file_flags = ["--overwrite"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument("--to", type=Path, required=True, metavar="DIR", help="the folder to write to")
        parser.add_argument(
            "--as",
            default="native",
            metavar="F",
            help=f"the format: {', '.join(target_names())} (default: native, as imported)",
        )
        parser.add_argument(
            "--language",
            default="",
            metavar="L",
            help="a language's code, 'all', or 'random' to choose one at random for each item",
        )
        parser.add_argument(
            "--release",
            default="",
            metavar="N",
            help="a release's number, or latest (default: the items that are validated now)",
        )
        parser.add_argument(
            "--all", action="store_true", help="export every item that is not dropped, even if it is not validated"
        )
        parser.add_argument(
            "--relative-paths", action="store_true", help="rewrite media paths so that they point to the exported files"
        )
        parser.add_argument(
            "--paths-as-written", action="store_true", help="keep even the paths that would not open from a release"
        )
        parser.add_argument(
            "--skip", action="store_true", help="leave out the items that the format cannot hold, instead of stopping"
        )
        variants = parser.add_argument_group("variants")
        variants.add_argument(
            "--withhold-keys", action="store_true", help="leave out the answer keys, to make a hidden test split"
        )
        variants.add_argument(
            "--hidden-split",
            action="append",
            default=[],
            metavar="SPLIT",
            help="withhold the keys of this split only, such as test; may be repeated",
        )
        variants.add_argument(
            "--keep",
            action="append",
            default=[],
            metavar="COLUMN",
            help="a column or tag to keep in the hidden split, such as task; may be repeated",
        )
        variants.add_argument(
            "--keep-credits",
            action="store_true",
            help="list the names of the clips' makers in the hidden split, if they reveal no key",
        )
        variants.add_argument(
            "--replace-hidden",
            action="store_true",
            help="confirm that the last hidden split, made with another --options, was never published",
        )
        variants.add_argument(
            "--inputs",
            default="both",
            choices=MODEL_INPUTS,
            help="which media to keep in the items, or silence or noise to replace each clip (default: both)",
        )
        variants.add_argument(
            "--options", type=int, metavar="N", help="keep only N options in each item: the key and N - 1 others"
        )
        variants.add_argument(
            "--balance", action="store_true", help="reorder options so that each position is the key equally often"
        )
        variants.add_argument(
            "--orders",
            type=int,
            default=1,
            metavar="K",
            help="export each item K times, with its options in different orders",
        )
        variants.add_argument(
            "--repeats", type=int, default=1, metavar="K", help="export each item K times, for a majority vote"
        )
        variants.add_argument("--seed", type=int, default=1, help="the seed for all random choices (default: 1)")
        add_selection(parser)

    def run(self, **options: Any) -> Result:
        choices = ExportChoices.from_arguments(options, selection_from(options))
        with progress_bar() as progress:
            export = exporting.export_to(
                COMMAND, options["benchmark"], choices, options["to"], progress, overwrite=options["overwrite"]
            )
        kept = {"bundle": export.key} if export.key else {}
        files = [file.name for file in export.data_files]
        variant = choices.variant
        has_tags = export.choices.target == NATIVE and (variant.hidden_splits or not variant.withhold_keys)
        notes = unheld_tags.notes_for_export(export.benchmark, choices.selection) if has_tags else []
        warned = {"notes": notes} if notes else {}
        return {"files": files, "items": export.items, "left_out": dict(export.left_out), **warned, **kept}

    def describe(self, result: Result) -> Iterator[str]:
        files = ", ".join(result["files"]) if len(result["files"]) <= 4 else counted(len(result["files"]), "file")
        yield f"Wrote {counted(result['items'], 'item')} to {files}."
        for reason, items in result["left_out"].items():
            yield f"  left out, {reason}: {counted(items, 'item')}"
        yield from result.get("notes", ())
