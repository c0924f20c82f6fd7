"""The media of a hidden split: the same samples and pixels, with no tags."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO

from django.conf import settings

from annotation.domain.errors import Refusal
from annotation.media import isolation
from annotation.media.facts import BrokenMedia, fits_in_mp4, is_exact_copy
from annotation.models import Asset
from annotation.services.db.batches import batches
from annotation.services.storage import store
from annotation.targets.base import StoredMedia


@dataclass(frozen=True, slots=True)
class Untagged:
    asset: str
    facts: StoredMedia
    """The facts of the exported file. If it is still to be converted, the size is the original's."""
    stored_name: str
    """The file's name in the store. Empty if it has to be converted from the original."""

    @property
    def is_original(self) -> bool:
        return self.stored_name == Asset(sha256=self.asset).stored_name

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        with store.opened(self.stored_name or Asset(sha256=self.asset).stored_name) as file:
            if self.stored_name:
                yield file
                return
            with tempfile.TemporaryFile() as converted:
                try:
                    isolation.write_losslessly(file, converted, settings.EARMARK_DECODE_SECONDS)
                except BrokenMedia as error:
                    raise Refusal(f"The metadata cannot be removed from the file {self.asset}: {error}.") from error
                converted.seek(0)
                yield converted


def untagged_files(hashes: set[str]) -> dict[str, Untagged]:
    """Return the untagged form of each asset that has been checked and that can lose its tags and nothing else."""
    ready = Asset.objects.filter(state=Asset.State.READY).defer("peaks", "likeness", "warnings")
    forms = (_untagged(asset) for batch in batches(hashes) for asset in ready.filter(pk__in=batch))
    return {form.asset: form for form in forms if form}


def _untagged(asset: Asset) -> Untagged | None:
    facts = StoredMedia(asset.type, asset.content_type, asset.codec, asset.size)
    # What annotators' browsers get has no tags, and that is the original only where it had none.
    if not asset.playback_size:
        return Untagged(asset.pk, facts, asset.stored_name)
    if is_exact_copy(asset.playback_note):
        facts = replace(facts, content_type=asset.playback_content_type, size=asset.playback_size)
        return Untagged(asset.pk, facts, asset.playback_name)
    if asset.type == "audio":
        return Untagged(asset.pk, replace(facts, content_type="audio/wav"), "")
    if asset.type == "video" and fits_in_mp4(asset.codec):
        return Untagged(asset.pk, replace(facts, content_type="video/mp4"), "")
    return None
