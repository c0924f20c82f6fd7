"""Send an export in constant memory, with support for conditional requests and resumed downloads."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import get_conditional_response

from annotation.files.zips import zip_pieces
from annotation.http.downloads import attachment_headers, ranged_response
from annotation.services.exports.bundles import Export
from annotation.services.exports.release_changes import status_in_words
from annotation.services.exports.splits import with_label
from annotation.services.storage.bundle_files import BundleFile, FileRole
from annotation.targets import all_targets

_MEDIA = (FileRole.MEDIA, FileRole.UNTAGGED)


def export_response(request: HttpRequest, export: Export, *, with_media: bool) -> HttpResponseBase:
    target, release = all_targets().get(export.choices.target), export.choices.release
    language = export.choices.language
    is_whole = with_media or (target is not None and not target.embeds_media)
    pieces: Sequence[bytes | BundleFile]
    if is_whole or len(export.data_files) > 1:
        members = [member for member in export.members if is_whole or member.role not in _MEDIA]
        pieces, content_type = list(zip_pieces(members)), "application/zip"
        name = (
            "-".join(filter(None, [export.benchmark.name, release, target.name if target else "", language])) + ".zip"
        )
        etag = hashlib.sha256(json.dumps([(member.name, member.sha256) for member in members]).encode()).hexdigest()
    else:
        [file] = export.data_files
        pieces = [file]
        name, etag = file.name.rpartition("/")[2], file.sha256
        name = with_label(name, language) if language else name
        content_type = file.content_type
    headers = {
        "ETag": f'"{etag}"',
        "Content-Type": content_type,
        **attachment_headers(name),
        "X-Earmark-Items": str(export.items),
        "X-Earmark-Left-Out": json.dumps(export.left_out),
    } | ({"X-Earmark-Release": release} if release else {})
    if refused := get_conditional_response(request, etag=headers["ETag"]):
        refused["ETag"] = headers["ETag"]
        return refused

    def read(span: range) -> Iterator[bytes]:
        # A store that is away then fails before the reply has begun.
        chunks = _read(pieces, span)
        return chain(list(islice(chunks, 2)), chunks)

    return ranged_response(request, sum(map(_size, pieces)), read, headers, 2**24 if len(pieces) == 1 else 0)


def why_empty(export: Export) -> str:
    reasons = "; ".join(f"{status_in_words(why)}: {count:,}" for why, count in export.left_out.items())
    remedy = "Choose other items or another language"
    if not (export.choices.everything or export.choices.release):
        remedy = "Review the items in a study first, or choose to include the items that are not validated"
    return f"The file would be empty, because every item is left out ({reasons}). {remedy}."


def _size(piece: bytes | BundleFile) -> int:
    return len(piece) if isinstance(piece, bytes) else piece.size


def _read(pieces: Sequence[bytes | BundleFile], span: range) -> Iterator[bytes]:
    start = 0
    for piece in pieces:
        if wanted := range(max(span.start - start, 0), min(span.stop - start, _size(piece))):
            yield from [piece[wanted.start : wanted.stop]] if isinstance(piece, bytes) else piece.read(wanted)
        start += _size(piece)
