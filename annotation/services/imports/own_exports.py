"""Recognise a benchmark's own export when it is imported again.

Taken as a new version, it would remove the items that it leaves out, and pass the edits off as the authors' text.
"""

import hashlib
from pathlib import Path

from annotation.files.data_files import DATA_SUFFIXES
from annotation.files.media_paths import is_hidden
from annotation.models import Benchmark
from annotation.services.imports.versions import KINDS
from annotation.services.items.sources import imported_checksums


class OwnExport(Exception):
    """The file was exported from this benchmark, so there is nothing to import. `summary` is that of the import."""

    def __init__(self, benchmark: Benchmark) -> None:
        note = (
            f"This is Earmark's own export of {benchmark.name}, so nothing was changed. To make it the benchmark's new "
            "version anyway, which removes the items that it lacks, import it again and say so (--even-if-exported)."
        )
        self.summary = {
            "format": benchmark.format,
            "items": benchmark.items.present().count(),
            **dict.fromkeys(KINDS, 0),
            "differences": {kind: [] for kind in KINDS},
            "notes": [note],
            "findings": {},
            "is_own_export": True,
        }


def is_own_export(benchmark: Benchmark, path: Path) -> bool:
    """Tell whether a file, or every data file in a folder, is byte for byte what an export wrote."""
    if not (exported := set(benchmark.exported_files.values_list("sha256", flat=True))):
        return False
    inside = (each for each in path.rglob("*") if not any(map(is_hidden, each.relative_to(path).parts)))
    files = [each for each in inside if each.suffix.lower() in DATA_SUFFIXES] if path.is_dir() else [path]
    # A file that went out exactly as it came in is not on record as exported.
    checksums = {checksum_of_file(file) for file in files if file.is_file()} - imported_checksums(benchmark)
    return bool(checksums) and checksums <= exported


def checksum_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
