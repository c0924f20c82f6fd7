import re
from collections.abc import Callable, Iterable

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

_ONE_RANGE = re.compile(r"bytes=([0-9]{0,30})-([0-9]{0,30})", re.IGNORECASE)


def attachment_headers(name: str) -> dict[str, str]:
    disposition = content_disposition_header(True, " ".join(name.split())) or "attachment"
    return {"Content-Disposition": disposition, "Cache-Control": "no-store"}


def csv_response(data: bytes, name: str) -> HttpResponse:
    return HttpResponse(data, "text/csv; charset=utf-8", headers=attachment_headers(name))


def ranged_response(
    request: HttpRequest,
    size: int,
    read: Callable[[range], Iterable[bytes]],
    headers: dict[str, str],
    streams_from: int = 0,
    piece: int | None = None,
) -> HttpResponseBase:
    """Send a file, or the part that the Range header asks for. `headers` must include the ETag.

    A part shorter than `streams_from` is not streamed. A range that names no end gets at most `piece` bytes.
    """
    span, status = None, 200
    # If the file has changed since the first part was fetched, the rest would not fit it.
    if request.headers.get("If-Range", headers["ETag"]) == headers["ETag"]:
        span = requested_range(request.headers.get("Range", ""), size, piece)
    if span is None:
        span = range(size)
    elif span:
        status, headers = 206, headers | {"Content-Range": f"bytes {span.start}-{span.stop - 1}/{size}"}
    else:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    headers = headers | {"Accept-Ranges": "bytes", "Content-Length": str(len(span))}
    chunks = () if request.method == "HEAD" else read(span)
    reply = HttpResponse if len(span) < streams_from else StreamingHttpResponse
    return reply(chunks, status=status, headers=headers)


def requested_range(header: str, size: int, piece: int | None = None) -> range | None:
    """Return the bytes that a Range header asks for: empty if it cannot be satisfied, None if it is to be ignored.

    A range that names no end gets at most `piece` bytes. The rules are those of RFC 9110, section 14.
    """
    match = _ONE_RANGE.fullmatch(header.strip())
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if not last:
        return range(int(first), size)[:piece]
    return range(int(first), min(int(last) + 1, size)) if int(first) <= int(last) else None
