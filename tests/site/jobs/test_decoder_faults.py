import io
import os
import signal
from functools import cache

import psutil
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from annotation.media import isolation
from annotation.models import Asset, Attachment, Job
from annotation.services.operations import worker
from tests.site.helpers.driving import command, item, status
from tests.site.helpers.images import Reviewer, image_study
from tests.support.decoders import decoders_under, slow_clip, striking
from tests.support.files import png_bytes, wav_bytes, write_benchmark

CRASH = "the decoder crashed on it (segmentation fault)"


@cache
def large_image():
    file = io.BytesIO()
    Image.new("RGB", (7000, 7000)).save(file, "PNG", compress_level=1)
    return file.getvalue()


def with_slow_clip(folder):
    path = write_benchmark(folder, 3)
    (folder / "clips/1.wav").write_bytes(slow_clip())
    return path


def test_a_file_that_crashes_the_decoder_fails_alone_and_can_be_checked_again(tmp_path, admin):
    with striking({slow_clip(): signal.SIGSEGV}):
        found = command("import", with_slow_clip(tmp_path), "--name=b")["findings"]
    assert (found["broken-media"], [status(n) for n in range(3)]) == (1, ["not-reviewed", "blocked", "not-reviewed"])
    assert CRASH in admin.get(f"/items/{item(1).pk}/").text
    assert Job.objects.get().state == "done"
    assert "broken-media" not in command("media", "b")["findings"]
    assert Asset.objects.values_list("state", "fault").get(size=len(slow_clip())) == ("ready", "")


def test_a_decoder_that_is_killed_once_is_no_fault_of_the_file(tmp_path):
    with striking({slow_clip(): signal.SIGKILL}, times=1) as struck:
        found = command("import", with_slow_clip(tmp_path), "--name=b")["findings"]
    assert (len(struck), "broken-media" in found) == (1, False)


def test_a_dry_run_counts_a_file_that_aborts_the_decoder(tmp_path):
    with striking({slow_clip(): signal.SIGABRT}):
        assert command("import", with_slow_clip(tmp_path), "--name=b", "--dry-run")["findings"]["broken-media"] == 1


def test_an_editors_file_that_hangs_the_decoder_is_refused(imported, edit, settings):
    imported()
    settings.EARMARK_DECODE_SECONDS = 1.5
    with striking({slow_clip(): signal.SIGSTOP}) as struck:
        reply = edit({"file-0": SimpleUploadedFile("new.mp3", slow_clip())}, expect=400)
        assert not any(decoder.is_running() for decoder in struck)
    assert "new.mp3 cannot be used: the decoder was stopped after 2 s without finishing it" in reply.text
    assert (item().revision.number, Asset.objects.count()) == (1, 1)


def test_images_that_crash_the_decoder_are_refused_as_attachments_and_in_uploads(tmp_path):
    image_study(tmp_path)
    reviewer = Reviewer("a")
    seat = reviewer.next()
    (tmp_path / "new/images/0").mkdir(parents=True)
    (tmp_path / "new/images/0/dog.png").write_bytes(large_image())
    (tmp_path / "new/images/0/cat.png").write_bytes(png_bytes("new"))
    with striking({large_image(): signal.SIGSEGV}):
        reply = reviewer.upload(seat, large_image())
        uploaded = command("images", "b", tmp_path / "new")
    assert (reply.status_code, CRASH in reply.json()["detail"], Attachment.objects.count()) == (400, True, 0)
    assert (uploaded["images"], CRASH in uploaded["unused"]["images/0/dog.png"]) == (1, True)


def test_a_file_that_needs_more_memory_than_the_decoder_has_fails_alone():
    isolation.close_idle()
    isolation.probe(io.BytesIO(png_bytes()), 60)
    [decoder] = decoders_under(os.getpid())
    decoder.rlimit(psutil.RLIMIT_DATA, [decoder.memory_info().data + 50 * 2**20] * 2)
    try:
        with pytest.raises(isolation.BrokenMedia, match="the decoder ran out of memory on it"):
            isolation.probe(io.BytesIO(large_image()), 60)
        assert isolation.probe(io.BytesIO(wav_bytes()), 60).duration == 0.3
    finally:
        isolation.close_idle()


def test_a_decoder_that_cannot_start_fails_the_job_and_blames_no_file(imported, admin, monkeypatch, tmp_path):
    isolation.close_idle()
    (tmp_path / "av.py").write_text("raise SystemExit(7)")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        with pytest.raises(Exception, match="The decoder could not start, with status 7"):
            imported()
    assert Asset.objects.get().state == "pending"
    admin.post(f"/jobs/{Job.objects.get().pk}/retry/")
    worker.run_waiting_jobs()
    assert status() == "not-reviewed"


def test_a_few_clips_share_one_decoder_and_many_use_every_core(imported):
    isolation.close_idle()
    imported(3), imported(4, "more")
    assert len(decoders_under(os.getpid())) == 1
    imported(150, "many")
    assert len(decoders_under(os.getpid())) == min(len(os.sched_getaffinity(0)), 2)
