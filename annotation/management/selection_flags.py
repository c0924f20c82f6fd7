"""The flags with which a command selects items."""

from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile
from annotation.domain.selection import Selection, id_lines, tag_conditions
from annotation.files.text import read_text
from annotation.management.base import FILE_FLAGS, owned_benchmark
from annotation.services.items.bare_ids import with_whole_ids


def add_selection(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "selecting items", "Each flag may be repeated, to give alternatives. An item must fit all the different flags."
    )
    flags = {
        "--only": ("TAG=VALUE", "items with this tag, such as task=music; TAG= selects the items without the tag"),
        "--ids": ("FILE", "items whose ids are in this file, one on each line"),
        "--source": ("NAME", "items from this source, where several files were imported"),
        "--status": ("S", "items with this status, such as not-reviewed"),
        "--finding": ("F", "items with this finding, such as duplicate-options"),
    }
    for flag, (shape, meaning) in flags.items():
        group.add_argument(flag, action="append", default=[], metavar=shape, help=meaning)
    parser.add_argument("--encoding", **FILE_FLAGS["--encoding"])


def selection_from(options: Mapping[str, Any]) -> Selection:
    ids: list[str] = []
    for path in map(Path, options["ids"]):
        if not (lines := id_lines(read_text(path, options["encoding"]))):
            raise BadFile(path.name, "it holds no ids. Write one item's id on each line.")
        ids += lines
    selection = Selection(
        tag_conditions(options["only"]),
        tuple(ids) or None,
        tuple(options["status"]),
        tuple(options["finding"]),
        sources=tuple(options["source"]),
    )
    return with_whole_ids(owned_benchmark(options["benchmark"]), selection) if ids else selection
