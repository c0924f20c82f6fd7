from tests.support import services
from tests.support.files import write_benchmark
from tests.support.installation import Installation
from tests.support.media import EXACT_CLIPS, served


def test_playback_copies_are_made_from_s3_and_stored_there(tmp_path, tmp_path_factory):
    path = write_benchmark(tmp_path / "in", 3)
    originals = [EXACT_CLIPS[name]() for name in ("cover.flac", "alac.m4a", "subtitles.mp4")]
    for number, data in enumerate(originals):
        (path.parent / "clips" / f"{number}.wav").write_bytes(data)
    with services.s3_store(tmp_path_factory.mktemp("s3")) as (settings, s3):
        Installation(tmp_path, **settings).run("import", path, "--name=b")
        bucket = settings["EARMARK_S3_BUCKET"]
        keys = [each["Key"] for each in s3.list_objects_v2(Bucket=bucket)["Contents"] if "/" in each["Key"]]
        stored = {s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}
    assert stored == {*originals, *(served(data)[0] for data in originals)}
