"""Which items go into an export, in which languages, and why the rest stay out."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import PurePosixPath

from annotation.domain.errors import NotFound
from annotation.domain.findings import RequiredPart, parts_in
from annotation.domain.item import Content, Media, Texts
from annotation.domain.option_order import Ties
from annotation.domain.splits import TEST, split_of
from annotation.files.media_paths import is_portable, is_too_long, path_parts, with_short_place
from annotation.formats import blanks
from annotation.models import Status, TranslationState
from annotation.services.exports.choices import EVERY_LANGUAGE, NATIVE, RANDOM_LANGUAGE, ExportChoices
from annotation.services.exports.snapshots import NOT_SELECTED, Snapshot, SnapshotRow
from annotation.services.exports.splits import split_names, splits_to_export
from annotation.services.items.sources import Source
from annotation.stats.sampling import seeded_order

OTHER_LANGUAGE, OTHER_SPLIT = "other-language", "other-split"


@dataclass(frozen=True, slots=True)
class Line:
    """One record of an export."""

    row: SnapshotRow
    id: str
    language: str
    content: Content
    group: str
    translation: int | None = None
    """The id of the translation that the line is worded in."""
    carried: Mapping[str, Texts] = field(default_factory=dict)
    """The translations that go out with it."""
    lacking: frozenset[RequiredPart] = frozenset()
    """The parts that are blank by mistake."""
    split: str = TEST


@dataclass(frozen=True)
class Cut:
    lines: Sequence[Line]
    left_out: Sequence[tuple[SnapshotRow, str]]
    ties: Mapping[int, Ties] = field(default_factory=dict)
    """By item, what ties its options to their places. Set where a variant moves options."""

    @property
    def item_count(self) -> int:
        return len({line.row.item for line in self.lines})

    @property
    def reasons(self) -> dict[str, int]:
        return dict(Counter(why for _, why in self.left_out))

    def without(self, reason_for: Callable[[Line], str]) -> "Cut":
        """Leave out each item for which `reason_for` gives a reason. An item goes out in all its lines or in none."""
        reasons = {line.row.item: (line.row, why) for line in self.lines if (why := reason_for(line))}
        lines = [line for line in self.lines if line.row.item not in reasons]
        return replace(self, lines=lines, left_out=[*self.left_out, *reasons.values()])

    def in_whole_groups(self) -> "Cut":
        """Leave out incomplete groups: where rows link the files, all directions go out or none."""
        broken = {row.group for row, _ in self.left_out}
        return self.without(lambda line: Status.HELD_BACK.value if line.row.group in broken else "")


def cut_of(snapshot: Snapshot, choices: ExportChoices) -> Cut:
    language, rows = choices.language, snapshot.rows
    targets = {code for row in rows for code in row.translations}
    known = sorted(targets | {row.language for row in rows})
    if language not in ("", EVERY_LANGUAGE, RANDOM_LANGUAGE, *known):
        raise NotFound(f"{snapshot.benchmark.name} has nothing in {language}. Choose from: {', '.join(known)}.")
    left_out = [(row, why) for row in rows if (why := _reason_against(row, choices, language in targets))]
    gone = {row.item for row, _ in left_out}
    kept = [row for row in rows if row.item not in gone]
    lines, names = [], split_names(rows)
    # Only such an export has blocked items, and the benchmark's own format shows their blanks as they came.
    blank = _blank_parts(snapshot) if choices.everything and choices.target != NATIVE else {}
    for row, content in zip(kept, _placed(snapshot, kept), strict=True):
        content = _with_paths(content, snapshot, choices)
        offered = row.translations if choices.everything else row.accepted
        lacking = blank.get(row.item, frozenset())
        if choices.language == RANDOM_LANGUAGE:
            language = seeded_order({row.language, *offered}, choices.variant.seed, f"language of {row.source_id}")[0]
        line = partial(Line, row, group=row.group, lacking=lacking, split=names[split_of(row.content)])
        if language in ("", EVERY_LANGUAGE, row.language):
            carried = {} if language else {code: each.texts for code, each in offered.items()}
            lines.append(line(row.source_id, row.language, content, carried=carried))
        for code, each in offered.items():
            if language in (EVERY_LANGUAGE, code) and code != row.language:
                name = row.source_id + f"@{code}" * (language != code)
                lines.append(line(name, code, each.texts.applied_to(content), translation=each.pk))
    wanted = splits_to_export(rows, choices, names)
    return Cut(lines, left_out).without(lambda line: "" if line.split in wanted else OTHER_SPLIT)


def _blank_parts(snapshot: Snapshot) -> dict[int, frozenset[RequiredPart]]:
    """Return what each item lacks, for those that lack something."""
    lacking = {}
    for source, rows in _by_source(snapshot, snapshot.rows):
        said = (blanks.StoredRecord(row.source_file, row.source, row.direction, row.source_content) for row in rows)
        for row, required in zip(rows, blanks.required_parts(source.shape, said), strict=True):
            if parts := frozenset(map(RequiredPart, required.split())) - parts_in(row.content):
                lacking[row.item] = parts
    return lacking


def _by_source(snapshot: Snapshot, rows: Sequence[SnapshotRow]) -> list[tuple[Source, list[SnapshotRow]]]:
    """Divide rows by their source. They stay in their order, which follows that of the sources."""
    return [(source, list(own)) for source, own in groupby(rows, snapshot.source_of)]


def _placed(snapshot: Snapshot, rows: Sequence[SnapshotRow]) -> Iterator[Content]:
    """Yield the rows' contents. Where sources are merged, each one's media goes into a folder of its own."""
    for source, own in _by_source(snapshot, rows):
        move = partial(_in_folder, re.sub(r'[<>:"|?*]|^[.~]|\.$', "_", source.name))
        yield from (each.map_media(move) if snapshot.is_merged else each for each in _with_places_of_their_own(own))


def _in_folder(folder: str, media: Media) -> Media:
    path = "/".join([folder, *path_parts(media.place or media.path)])
    return with_short_place(replace(media, path=path, place=media.place and path)) if media.path.strip() else media


def _with_paths(content: Content, snapshot: Snapshot, choices: ExportChoices) -> Content:
    """Return the content with the media paths that its record is to have. Those of a release must open anywhere."""
    if choices.paths_as_written:
        return content
    if choices.relative_paths or (choices.target != NATIVE and choices.is_kept):
        return content.map_media(_named_by_place)
    is_published = snapshot.release and not snapshot.release.keeps_written_paths
    if is_published and not all(is_portable(media.path) for media in content.all_media()):
        return content.map_media(lambda media: media if is_portable(media.path) else _named_by_place(media))
    return content


def _named_by_place(media: Media) -> Media:
    return Media(media.place, media.asset, media.place, media.is_image) if media.place else media


def _reason_against(row: SnapshotRow, choices: ExportChoices, has_translations: bool) -> str:
    language = choices.language
    is_translated = language not in ("", EVERY_LANGUAGE, RANDOM_LANGUAGE, row.language)
    if row.status == NOT_SELECTED:
        return NOT_SELECTED
    if is_translated and not has_translations:
        return OTHER_LANGUAGE
    if not (row.status == Status.VALIDATED or (choices.everything and row.status != Status.DROPPED)):
        return row.status
    if is_translated and language not in (row.translations if choices.everything else row.accepted):
        own = row.translations.get(language)
        return f"translation-{own.state if own else TranslationState.MISSING.value}"
    return ""


def _with_short_places(content: Content) -> Content:
    """Rename files whose paths no disk could hold, which release 0.1.0 let in."""
    has_long_place = any(is_too_long(media.place) for media in content.all_media())
    return content.map_media(with_short_place) if has_long_place else content


def _with_places_of_their_own(rows: Sequence[SnapshotRow]) -> list[Content]:
    """Return the rows' contents, with no path shared by two different files."""
    # An item that kept its clip through a clash shares a path with the new one, and must not go out with that.
    contents = [_with_short_places(row.content) for row in rows]
    stored = [media for content in contents for media in content.all_media() if media.asset]
    claims = {media.place: media.asset for media in stored}
    if not (contested := {media.place for media in stored if media.asset != claims[media.place]}):
        return contents
    in_file = {m.place: m.asset for row in rows for m in row.source_content.all_media()}

    def moved(media: Media) -> Media:
        if media.place not in contested or media.asset in (None, in_file.get(media.place)):
            return media
        place = PurePosixPath(media.place)
        own = place.with_stem(f"{place.stem}-{media.identity[:12]}").as_posix()
        return with_short_place(replace(media, path=own, place=own))

    return [content.map_media(moved) for content in contents]
