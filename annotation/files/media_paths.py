"""Find the files that a benchmark names, without ever leaving the media folder."""

import os
import re
import stat
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

from annotation.domain.item import Media

MAX_NAME_BYTES = 255
# macOS allows 1,024 in all, and some of that goes to the folder that an export is put in.
MAX_PATH_BYTES = 800
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:|~[/\\]|[a-z][a-z0-9+]*://")
_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
_SUFFIXES = {
    "audio": "wav flac mp3 ogg oga opus m4a aac aif aiff aifc",
    "image": "png jpg jpeg webp",
    "video": "mp4 webm mov mkv",
}
_TYPES = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


@dataclass(frozen=True, slots=True)
class Found:
    file: str
    place: str
    """Where an export puts the file, so that the path as written resolves."""


def type_by_name(path: str) -> str:
    """Return "audio", "image" or "video" for a file's suffix, or an empty string if it is not media."""
    return _TYPES.get(f".{path.strip().rpartition('.')[2].lower()}", "") if "." in path else ""


def path_parts(path: str) -> list[str]:
    return [part for part in path.strip().replace("\\", "/").split("/") if part not in ("", ".")]


def is_contained(path: str) -> bool:
    return not _ABSOLUTE.match(path.strip()) and ".." not in path_parts(path)


def is_portable(path: str) -> bool:
    """Tell whether a path opens as it is written from an export's folder, on any system."""
    return is_contained(path) and "\\" not in path and path == path.strip()


def is_too_long(path: str) -> bool:
    """Tell whether common file systems could not hold a file at this path."""
    if 4 * len(path) <= MAX_NAME_BYTES:
        return False
    return len(path.encode()) > MAX_PATH_BYTES or any(len(part.encode()) > MAX_NAME_BYTES for part in path_parts(path))


def with_short_place(media: Media) -> Media:
    """Rename a file whose place in an export is too long, and return any other as it is."""
    if not is_too_long(media.place):
        return media
    path = f"media/{media.identity[:24]}{PurePosixPath(media.place).suffix[:10]}"
    return Media(path, media.asset, path, media.is_image)


def plain_stem(path: str) -> str:
    """Return a file's name without its suffix, and without the hash that `successor` gave it."""
    parts = path_parts(path)
    return re.sub(r"-[0-9a-f]{12}$", "", PurePosixPath(parts[-1]).stem) if parts else "media"


def successor(old: Media, asset: str, suffix: str, is_image: bool) -> Media:
    """Return the media that replaces `old`. It gets a path of its own, since other items may share the old one."""
    if asset == old.asset:
        return old
    place = old.place or old.path
    folder = path_parts(place)[:-1] if is_contained(place) else []
    path = "/".join([*folder, f"{plain_stem(place)[:100]}-{asset[:12]}{suffix}"])
    if not is_contained(path) or is_too_long(f"./{path}"):
        path = f"{asset[:12]}{suffix}"
    return Media(f"./{path}" if old.path.startswith("./") else path, asset, path, is_image)


def is_hidden(name: str) -> bool:
    """Tell whether this is a file that systems and editors leave beside people's files."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def with_wrappers(folder: Path) -> list[Path]:
    """Return the folder, and the folders inside it that merely wrap its contents."""
    folders = [folder]
    while True:
        entries = [entry for entry in folders[-1].iterdir() if not is_hidden(entry.name)]
        if len(entries) != 1 or not entries[0].is_dir() or entries[0].is_symlink():
            return folders
        folders.append(entries[0])


def find_media(paths: Iterable[str], folders: Sequence[Path], *, is_deep: bool = False) -> dict[str, Found]:
    """Find each path's file by its longest matching tail. A file that two paths fit equally well goes to neither.

    A path may lack its suffix. With `is_deep`, the folders hold just this benchmark, so subfolders are searched too.
    """
    return _find(paths, _Search(folders, is_deep))


def media_counter(folders: Sequence[Path], *, is_deep: bool) -> Callable[[Sequence[str]], int]:
    """Return a function that tells for how many of some names there is a media file."""
    search = _Search(folders, is_deep)
    return lambda names: sum(bool(type_by_name(found.file)) for found in _find(names, search).values())


def _find(paths: Iterable[str], search: "_Search") -> dict[str, Found]:
    claims: dict[str, list[tuple[int, int, str, str]]] = defaultdict(list)
    found = {}
    for path in paths:
        parts = path_parts(path)
        if match := search.longest_tail(parts):
            file, cut = match
            place = "/".join(parts[cut:] if cut and not is_contained(path) else parts)
            claims[file].append((cut, len(parts) - cut, path, _with_suffix_of(file, place)))
        elif parts and is_contained(path) and (deeper := search.in_a_subfolder(parts)):
            found[path] = Found(deeper, _with_suffix_of(deeper, "/".join(parts)))
    for file, claimants in claims.items():
        for _, _, path, place in claimants if len(claimants) == 1 else _best(claimants):
            found[path] = Found(file, place)
    return found


def _with_suffix_of(file: str, place: str) -> str:
    return place if type_by_name(place) or not type_by_name(file) else f"{place}.{file.rpartition('.')[2]}"


def _best(claimants: Sequence[tuple[int, int, str, str]]) -> list[tuple[int, int, str, str]]:
    """Choose which paths get a file that several fit. Each is given as (parts cut off, parts left, path, place)."""
    if whole := [each for each in claimants if each[0] == 0]:
        return whole
    longest = max(kept for _, kept, _, _ in claimants)
    best = [each for each in claimants if each[1] == longest]
    return best if len({tuple(path_parts(path)) for _, _, path, _ in best}) == 1 else []


class _Search:
    """Looks for files in the media folders, with strings and one system call each: pathlib takes ten times as long."""

    def __init__(self, folders: Sequence[Path], is_deep: bool) -> None:
        self._roots, self._is_deep = [inner.resolve() for each in folders for inner in with_wrappers(each)], is_deep
        self._stems_in = cache(_files_by_stem)
        self._is_inside = cache(lambda path: any(map(Path(os.path.realpath(path)).is_relative_to, self._roots)))

    def longest_tail(self, parts: Sequence[str]) -> tuple[str, int] | None:
        """Return the file at the longest tail of a path, and how many parts had to be cut off."""
        for cut in range(len(parts)):
            tail = "/".join(parts[cut:])
            if not is_contained(tail):
                continue
            # macOS stores accents decomposed.
            others = () if tail.isascii() else (unicodedata.normalize(form, tail) for form in _FORMS)
            spellings = dict.fromkeys([tail, *others])
            for root in self._roots:
                for spelling in spellings:
                    if self._is_own_file(file := f"{root}/{spelling}"):
                        return file, cut
                if not type_by_name(tail):
                    folder, _, stem = f"{root}/{tail}".rpartition("/")
                    if only := self._the_one(self._stems_in(folder).get(composed(stem), ())):
                        return only, cut
        return None

    def in_a_subfolder(self, parts: Sequence[str]) -> str | None:
        """Return the one file, anywhere in the folders, whose path ends in all of these parts."""
        ending = composed("/" + "/".join(parts))
        alike = self._by_name.get(composed(parts[-1]), {}) if self._is_deep else {}
        return self._the_one([file for file, named in alike.items() if named.endswith(ending)])

    @cached_property
    def _by_name(self) -> dict[str, dict[str, str]]:
        """By each media file's name, and by its stem, its path as it is and as it would be written."""
        files: dict[str, dict[str, str]] = defaultdict(dict)
        outermost = [r for r in set(self._roots) if not any(r != o and r.is_relative_to(o) for o in self._roots)]
        for file in (each for root in outermost for each in _media_under(root)):
            for named in (composed(file), composed(file.rpartition(".")[0])):
                files[named.rpartition("/")[2]][file] = named
        return files

    def _the_one(self, files: Sequence[str]) -> str | None:
        """Return the file that a name means, unless it could mean several. A clip goes before a picture of it."""
        files = [file for file in files if type_by_name(file) != "image"] or files
        return files[0] if len(files) == 1 and self._is_own_file(files[0]) else None

    def _is_own_file(self, file: str) -> bool:
        try:
            mode = os.lstat(file).st_mode
        except (OSError, ValueError):
            return False
        if stat.S_ISREG(mode):
            return self._is_inside(file.rpartition("/")[0])
        return stat.S_ISLNK(mode) and os.path.isfile(file) and self._is_inside(file)  # noqa: PTH113


def _files_by_stem(folder: str) -> dict[str, list[str]]:
    files = defaultdict(list)
    with suppress(OSError, ValueError):
        for name in filter(type_by_name, os.listdir(folder)):  # noqa: PTH208
            files[composed(name.rpartition(".")[0])].append(f"{folder}/{name}")
    return files


def _media_under(root: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not is_hidden(name)]
        yield from (f"{folder}/{name}" for name in names if type_by_name(name) and not is_hidden(name))


def composed(text: str) -> str:
    """Compose a text's accents, which macOS stores decomposed."""
    return unicodedata.normalize("NFC", text)
