"""The ids and file names of a hidden split. They rest on the benchmark's own secret, which a restore keeps."""

import hmac
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from annotation.domain.item import Media
from annotation.models import Revision
from annotation.services.db.columns import among
from annotation.services.exports.choices import EVERY_LANGUAGE, ExportChoices

ID_LENGTH = 17
"""The length of an item's id. A row's id may go on with its language and option order, as in any bundle."""
NEUTRAL_ID = re.compile(r"q[0-9a-f]{16}(?![0-9a-z])")


def wordings_of(revisions: Iterable[int]) -> dict[int, str]:
    """Return for each revision what stands for its texts and media, whatever its key and tags."""
    rows = Revision.objects.filter(pk__in=among(revisions)).values_list("pk", "text_hash", "fingerprint")
    return {pk: texts + media for pk, texts, media in rows.iterator()}


def neutral_id(
    secret: str, choices: ExportChoices, source_id: str, wording: str, orders: Sequence[Sequence[str]]
) -> str:
    """Return an item's id in a hidden split, given its options' ids in each order in which it is asked there.

    Two splits give an item one id only if they ask it alike, so a reply under that id can be scored against either.
    """
    variant, language = choices.variant, "" if choices.language == EVERY_LANGUAGE else choices.language
    asked = [language, variant.inputs, variant.options, variant.balance, variant.seed, list(map(list, orders))]
    # The letter keeps a spreadsheet from taking it for a number.
    return ("q" + _keyed(secret, ["item", source_id, wording, *asked]))[:ID_LENGTH]


def neutral_media(secret: str, media: Media, suffix: str = "") -> Media:
    """Return the media under a name that also stands in for its hash, against which a guessed title could be tried."""
    name = _keyed(secret, ["media", media.identity])[:24]
    path = f"media/{name[:2]}/{name}{suffix}"
    return replace(media, path=path, place=path, asset=media.asset and name)


def _keyed(secret: str, values: object) -> str:
    return hmac.digest(secret.encode(), json.dumps(values).encode(), "sha256").hex()
