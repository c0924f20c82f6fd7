from tests.support.files import write_benchmark
from tests.support.installation import Installation
from tests.support.media import EXACT_CLIPS, served


def test_playback_copies_are_made_from_s3_and_stored_there(tmp_path, bucket):
    path = write_benchmark(tmp_path / "in", 3)
    originals = [EXACT_CLIPS[name]() for name in ("cover.flac", "alac.m4a", "subtitles.mp4")]
    for number, data in enumerate(originals):
        (path.parent / "clips" / f"{number}.wav").write_bytes(data)
    Installation(tmp_path, **bucket.settings).run("import", path, "--name=b")
    assert set(map(bucket.read, bucket.names())) == {*originals, *(served(data)[0] for data in originals)}
