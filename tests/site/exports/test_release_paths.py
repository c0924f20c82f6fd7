"""A release's paths open from its folder, whatever the author's file said."""

from pathlib import Path

import pytest
from django.core.management import CommandError

from annotation.models import Bundle, Release
from tests.site.helpers.driving import command
from tests.site.helpers.exporting import rows_of, take_as_sound
from tests.support.files import mmau_record, put_media

CASE = Path(__file__).parents[2] / "cases/windows-paths/items.csv"
CLIPS = [f"clips/{name}.ogg" for name in ("robin", "trumpet", "humpback", "brahms_strings")]


@pytest.fixture
def export(tmp_path):
    def run(*flags):
        folder = tmp_path / f"out {len(list(tmp_path.iterdir()))}"
        command("export", "b", "--to", folder, *flags)
        return folder

    return run


@pytest.fixture
def released(tmp_path):
    put_media(tmp_path / "media", CLIPS)
    command("import", CASE, "--name=b", "--media", tmp_path / "media")
    take_as_sound()
    command("release", "b")


def test_windows_paths_are_rewritten_in_a_release_unless_they_are_asked_for(released, export):
    folder = export("--release=1")
    expected = [row | {"audio": clip} for row, clip in zip(rows_of(CASE.read_text()), CLIPS, strict=True)]
    assert rows_of((folder / "items.csv").read_text()) == expected
    assert all((folder / clip).is_file() for clip in CLIPS)
    for each in (folder, export("--release=1", "--as=earmark")):
        assert not any("C:" in path.read_text() for path in each.glob("*.*"))
    for flags in ([], ["--release=1", "--paths-as-written"]):
        assert (export(*flags) / "items.csv").read_bytes() == CASE.read_bytes()
    with pytest.raises(CommandError, match="cannot stay as written"):
        export("--release=1", "--paths-as-written", "--relative-paths")


def test_a_release_of_the_first_version_keeps_its_paths(released, export):
    Release.objects.update(keeps_written_paths=True)
    Bundle.objects.all().delete()
    assert (export("--release=1") / "items.csv").read_bytes() == CASE.read_bytes()


def test_paths_that_open_stay_as_they_are(imported, export, tmp_path):
    imported([mmau_record(0)])
    take_as_sound()
    command("release", "b")
    assert (export("--release=1") / "bench.json").read_bytes() == (tmp_path / "b/bench.json").read_bytes()
