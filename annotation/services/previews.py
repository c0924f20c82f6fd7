"""What an import would find, with nothing stored."""

from collections.abc import Sequence
from pathlib import Path

from annotation.checks import count_findings
from annotation.domain.findings import Subject
from annotation.formats.reading import DataFile
from annotation.media.probe import BrokenMedia, probe
from annotation.services import intake
from annotation.services.jobs import Progress


def preview(data: DataFile, folders: Sequence[Path], progress: Progress) -> dict[str, int]:
    paths = (media.path for item in data.items for media in item.content.all_media())
    media, files = intake.locate(paths, folders, progress)
    faults, warnings = {}, {}
    for done, (asset, path) in enumerate(files, 1):
        try:
            with path.open("rb") as file:
                warnings[asset.sha256] = probe(file).warnings
        except BrokenMedia as fault:
            faults[asset.sha256] = str(fault)
        progress("Checking media", done, len(files))
    return count_findings(
        Subject(
            item.content.map_media(lambda m: media[m.path]), faults, warnings, data.format.scorer, item.misalignment
        )
        for item in data.items
    )
