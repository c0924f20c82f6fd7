"""What an import would find, with nothing stored."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from annotation.checks import run_checks
from annotation.domain.findings import Subject
from annotation.formats.reading import DataFile
from annotation.media.probe import BrokenMedia, probe
from annotation.services import assets
from annotation.services.jobs import Progress


def preview(data: DataFile, folders: Sequence[Path], progress: Progress) -> dict[str, int]:
    paths = (media.path for item in data.items for media in item.content.all_media())
    media, files = assets.locate(paths, folders, progress)
    faults = {}
    for done, (asset, path) in enumerate(files, 1):
        try:
            with path.open("rb") as file:
                probe(file)
        except BrokenMedia as fault:
            faults[asset.sha256] = str(fault)
        progress("Checking media", done, len(files))
    subjects = (Subject(item.content.map_media(lambda named: media[named.path]), faults) for item in data.items)
    return dict(sorted(Counter(noticed.check.id for subject in subjects for noticed in run_checks(subject)).items()))
