"""What a target is given, and what it gives back. The same shipment must always give the same bytes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

from annotation.domain.item import Content
from annotation.media.isolation import DEFAULT_SECONDS


@dataclass(frozen=True)
class Sample:
    """One row: an item in one language, with its options as they are to be offered."""

    id: str
    """Unique in its bundle. It is the item's own, unless the bundle has the item more than once."""
    item_id: str
    language: str
    group: str
    content: Content


@dataclass(frozen=True)
class StoredMedia:
    type: str
    """audio, image or video."""
    content_type: str
    codec: str
    size: int


@dataclass(frozen=True)
class Shipment:
    name: str
    """Lower-case letters, digits and underscores, ending in the bundle's id, by which a log finds its rows."""
    samples: Sequence[Sample]
    """A row's position here is its position in the data file, and in the manifest."""
    media: Mapping[str, StoredMedia]
    """By asset hash, those that can be used."""
    open: Callable[[str], AbstractContextManager[IO[bytes]]]
    """An asset's bytes."""
    decode_seconds: float = DEFAULT_SECONDS
    is_hidden: bool = False
    """It is a hidden split: its media has lost its tags, and its items have only those that the owner kept."""


@dataclass(frozen=True)
class Written:
    name: str
    write: Callable[[IO[bytes]], object]
    """To an empty file that can seek."""
    is_data: bool = False
    is_media: bool = False


@dataclass(frozen=True)
class Carried:
    """An asset, byte for byte."""

    name: str
    asset: str


class Target(ABC):
    name: str
    title: str
    embeds_media = False
    """Its one data file is complete. The others' bundles are of no use without their other files."""
    has_label_rule = False
    """Its bundles score replies themselves, by the rule that then scores their runs here."""

    def obstacle(self, sample: Sample, media: Mapping[str, StoredMedia]) -> str:
        """Why it cannot express this, completing "item-7: ...". Samples whose media cannot be used never get here."""
        return ""

    def bytes_to_rewrite(self, shipment: Shipment) -> int:
        """Of the media that it embeds or converts. Much of that is left to a job."""
        return 0

    @abstractmethod
    def files(self, shipment: Shipment) -> Iterator[Written | Carried]:
        """Each name once. README.md, CHANGES.md and manifest.json are added for it."""

    @abstractmethod
    def usage(self, shipment: Shipment) -> str:
        """Markdown for the README, with the one command that runs the bundle from its folder."""
