"""Collect the licences and credits of an export's media, for `credits.csv` and the dataset card."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from annotation.domain.replies.run_variant import STAND_INS
from annotation.domain.text import counted
from annotation.files.tables import inert_csv
from annotation.formats.parts.clip_credits import ClipCredit, credits_of, licence_alone, without_titles
from annotation.services.exports.item_selection import Line
from annotation.services.exports.packing import Packing

FILE = "credits.csv"
_MOST_LICENCES = 12


@dataclass
class MediaCredits:
    lists_hidden: bool
    """Whether the credits file has the hidden split's makers. If not, only its licences are named, in the card."""
    open: dict[tuple[str, str, ClipCredit], None] = field(default_factory=dict)
    """In the order of the rows, each item's id with one of its assets and a credit for that."""
    hidden: set[ClipCredit] = field(default_factory=set)
    """A hidden split's credits are tied to no file, since two clips with one maker may be a question and its key."""
    is_shortened: bool = False
    files: set[str] = field(default_factory=set)
    credited: set[str] = field(default_factory=set)

    def csv(self, paths: Mapping[str, str]) -> str:
        """Return the text of the credits file, given the paths of the assets that are files of their own."""
        rows = [(item, paths.get(asset, ""), *credit) for item, asset, credit in self.open]
        rows += [("", "", *credit) for credit in sorted(self.hidden) if self.lists_hidden]
        return inert_csv([("item", "media_file", *ClipCredit._fields), *rows]) if rows else ""

    def sentences(self) -> Iterator[str]:
        if not self.credited:
            return
        yield f"A licence or a credit is known for {len(self.credited):,} of {counted(len(self.files), 'media file')}."
        counts = Counter(licence for _, licence in {(asset, c.licence) for _, asset, c in self.open} if licence)
        named = sorted(counts.keys() | {each.licence for each in self.hidden if each.licence})
        named.sort(key=lambda licence: -counts[licence])
        if named:
            more = f"; and {len(named) - _MOST_LICENCES:,} more" * (len(named) > _MOST_LICENCES)
            yield f"The media files keep their own licences: {'; '.join(named[:_MOST_LICENCES])}{more}."
        if self.open:
            yield f"The file {FILE} has the credits."
        if self.hidden and self.lists_hidden:
            yield f"For the hidden split, {FILE} lists the credits without saying which file each belongs to."
        if self.is_shortened and self.lists_hidden:
            yield "Titles, links and names that could reveal a key are left out. The owner has the full credits."
        elif self.is_shortened:
            yield "The credits of the hidden split are left out, because they could reveal keys. The owner has them."


def credits_in(packing: Packing) -> MediaCredits:
    found, safe = MediaCredits(packing.choices.variant.keep_credits), dict[ClipCredit, ClipCredit]()
    has_stand_ins = packing.choices.variant.inputs in STAND_INS
    for part in packing.parts:
        for shown in part.cut.lines:
            line = part.hidden.originals[shown.id] if part.hidden else shown
            # A variant may leave media out, or put silence in its place.
            assets = line.content.assets() & line.row.content.assets() if has_stand_ins else line.content.assets()
            found.files |= assets
            for asset, credit in _of_line(packing, line):
                if asset not in assets:
                    continue
                found.credited.add(asset)
                if not part.hidden:
                    found.open[line.row.source_id, asset, credit] = None
                elif found.lists_hidden:
                    # What one item must not say of a clip, no other item may say.
                    safe[credit] = without_titles(safe.get(credit, credit), line.row.content)
                else:
                    safe[credit] = licence_alone(credit)
    found.hidden = set(filter(any, safe.values()))
    found.is_shortened = any(whole != shown for whole, shown in safe.items())
    return found


def _of_line(packing: Packing, line: Line) -> Iterator[tuple[str, ClipCredit]]:
    row = line.row
    shape = packing.snapshot.source_of(row).shape
    record = shape.format.flat(shape.layouts[row.source_file].parse(row.source))
    return ((media.identity, credit) for media, credit in credits_of(record, row.content, row.source_content))
