"""A media path that no disk could hold is refused where it comes in, and one that is stored does not stop exports."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Benchmark
from tests.site.helpers.driving import command, item
from tests.support.files import earmark_record, mmau_record, put_media, wav_bytes, write_benchmark

TOO_LONG = {"folder": "d" * 300 + "/0.wav", "in bytes": "音" * 90 + "/0.wav", "whole": "folder/" * 200 + "0.wav"}


@pytest.mark.parametrize("name", TOO_LONG)
@pytest.mark.parametrize(
    "record",
    [
        lambda path: mmau_record(0, audio_id=path),
        lambda path: earmark_record(0, options=[{"media": [path]}, {"text": "x"}]),
    ],
)
def test_an_import_refuses_it_with_its_line(tmp_path, name, record):
    put_media(tmp_path, ["0.wav"])
    with pytest.raises(CommandError, match=r"line \d+: item 1: the media path .{,100} is too long.*bytes") as refusal:
        command("import", write_benchmark(tmp_path, [record(TOO_LONG[name])], media=False), "--name=b")
    assert len(str(refusal.value)) < 400
    assert not Benchmark.objects.exists()


def exported_clips(folder, *flags):
    command("export", "b", "--to", folder, *flags)
    return [(folder / record["audio_id"]).read_bytes() for record in json.loads((folder / "bench.json").read_bytes())]


@pytest.mark.parametrize("name", TOO_LONG)
def test_one_that_is_stored_is_exported_under_a_short_path(tmp_path, monkeypatch, name):
    put_media(tmp_path, ["0.wav", "clips/1.wav"])
    file = write_benchmark(tmp_path, [mmau_record(0, audio_id=TOO_LONG[name]), mmau_record(1)], media=False)
    with monkeypatch.context() as as_it_was:
        as_it_was.setattr("annotation.formats.reading.is_too_long", lambda path: False)
        command("import", file, "--name=b")
    Benchmark.objects.update(source_is_sound=True)
    command("release", "b")
    clips = [wav_bytes("0.wav"), wav_bytes("clips/1.wav")]
    assert exported_clips(tmp_path / "now") == exported_clips(tmp_path / "then", "--release=1") == clips
    assert command("export", "b", "--as=earmark", "--to", tmp_path / "own")["items"] == 2


def test_a_replacement_gets_a_name_that_fits(imported, edit, tmp_path):
    imported([mmau_record(0, audio_id="音" * 83 + ".wav")])
    edit({"file-0": SimpleUploadedFile("new.wav", wav_bytes("new"))})
    assert len(item().current.content.turns[0].media[0].path.encode()) <= 255
    assert exported_clips(tmp_path / "out", "--all") == [wav_bytes("new")]
