import pytest

from annotation.domain.errors import BadFile
from annotation.files import archives, limits
from annotation.files.media_paths import find_media
from tests.support.files import put_media, zip_bytes


def matched(folder, *paths):
    return {path: hit.file.removeprefix(f"{folder}/") for path, hit in find_media(paths, [folder]).items()}


def test_the_longest_tail_wins(tmp_path):
    put_media(tmp_path, ["1.wav", "dogs/1.wav"])
    assert matched(tmp_path, "/srv/data/dogs/1.wav") == {"/srv/data/dogs/1.wav": "dogs/1.wav"}


def test_a_file_is_not_guessed_to_be_two_different_clips(tmp_path):
    put_media(tmp_path, ["1.wav"])
    assert matched(tmp_path, "dogs/1.wav", "cats/1.wav") == {}
    assert matched(tmp_path, "dogs/1.wav", "1.wav", "./1.wav") == {"1.wav": "1.wav", "./1.wav": "1.wav"}


def test_backslashes_and_decomposed_accents_are_found(tmp_path):
    put_media(tmp_path, ["a/cafe\u0301.wav"])
    assert matched(tmp_path, "a\\caf\u00e9.wav") == {"a\\caf\u00e9.wav": "a/cafe\u0301.wav"}


def test_no_path_or_link_leads_outside_the_folder(tmp_path):
    put_media(tmp_path, ["secret.wav", "media/x.wav"])
    (tmp_path / "media/link.wav").symlink_to(tmp_path / "secret.wav")
    paths = ["../secret.wav", str(tmp_path / "secret.wav"), "link.wav", "a/../../secret.wav", "", "x" * 5000]
    assert matched(tmp_path / "media", *paths) == {}


def test_a_zip_that_expands_beyond_reason_is_refused_before_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 2**20)
    (tmp_path / "a.zip").write_bytes(zip_bytes({"zeros": bytes(2**23)}))
    with pytest.raises(BadFile, match="unpacks to too much"):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out", lambda *_: None)
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize(
    ("name", "encoding"), [("café.wav", ""), ("größe.wav", "cp850"), ("録音した楽器の音.wav", "cp932")]
)
def test_a_zips_names_are_read_as_utf_8_or_in_the_encoding_that_is_named(tmp_path, name, encoding):
    spelled = name.encode(encoding or "utf-8")
    packed = zip_bytes({"x" * len(spelled): "clip", "__MACOSX/._x": "junk"})
    (tmp_path / "a.zip").write_bytes(packed.replace(b"x" * len(spelled), spelled))
    if encoding:
        with pytest.raises(BadFile, match=r"not UTF-8.*--zip-encoding"):
            archives.unpack(tmp_path / "a.zip", tmp_path / "out", lambda *_: None)
    archives.unpack(tmp_path / "a.zip", tmp_path / "out", lambda *_: None, encoding)
    assert [path.name for path in (tmp_path / "out").iterdir()] == [name]


@pytest.mark.parametrize(
    ("path", "shallow", "deep"),
    [
        ("robin", "robin.ogg", "robin.ogg"),
        ("C:\\data\\robin", "robin.ogg", "robin.ogg"),
        ("v1.2", "v1.2.WAV", "v1.2.WAV"),
        ("twice", None, None),
        ("notes", None, None),
        ("owl", None, "a/owl.wav"),
        ("owl.wav", None, "a/owl.wav"),
        ("b/owl.wav", None, None),
        ("1.wav", None, None),
    ],
)
def test_a_name_finds_the_one_file_that_it_can_mean(tmp_path, path, shallow, deep):
    names = "robin.ogg robin.png v1.2.WAV twice.wav twice.mp4 notes.txt a/owl.wav a/1.wav b/1.wav .trash/owl.wav"
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for is_deep, file in ((False, shallow), (True, deep)):
        hit = find_media([path], [tmp_path], is_deep=is_deep).get(path)
        assert (hit and hit.file) == (file and str(tmp_path / file))
