import pytest

from annotation.models import Asset, Revision
from annotation.services.storage import store
from tests.site.helpers.driving import command
from tests.support.files import mmau_record, wav_bytes, write_benchmark
from tests.support.media import plain_wav


@pytest.mark.parametrize("way", ["import", "media"])
def test_the_same_files_put_back_what_the_store_has_lost(tmp_path, way):
    data = write_benchmark(tmp_path / "b", [mmau_record(n) for n in range(3)])
    clips = sorted((tmp_path / "b").rglob("*.wav"))
    clips[0].write_bytes(plain_wav(codec="pcm_f64le", seconds=0.3))
    command("import", data, "--name=b")
    copied, other = Asset.objects.get(playback_size__gt=0), Asset.objects.filter(playback_size=0).first()
    lost = {name: store.path_of(name).read_bytes() for name in (copied.playback_name, other.stored_name)}
    for name in lost:
        store.delete(name)
    if way == "import":
        command("import", data, "--name=b")
    else:
        assert command("media", "b", tmp_path / "b")["changed"] == 2
    assert {name: store.path_of(name).read_bytes() for name in lost} == lost
    assert (Revision.objects.count(), Asset.objects.count()) == (3, 3)


def test_another_file_of_the_same_name_does_not_stand_in_for_a_lost_one(imported, tmp_path):
    imported(1)
    store.delete(Asset.objects.get().stored_name)
    next((tmp_path / "b").rglob("*.wav")).write_bytes(wav_bytes("another"))
    assert command("media", "b", tmp_path / "b")["changed"] == 0
    assert not store.exists(Asset.objects.get().stored_name)
