"""Replies that carry files."""

import json

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotation.files.ranges import requested_range
from annotation.models import Asset
from annotation.services import store
from annotation.services.exporting import Export


def media_response(request: HttpRequest, asset: Asset) -> HttpResponseBase:
    """With no name, date or content hash in it: each could identify the clip."""
    # What lies behind a media URL never changes, so one constant is a true validator for all of them.
    headers = {"Accept-Ranges": "bytes", "ETag": '"1"', "Cache-Control": "private, max-age=3600"}
    span = None
    if request.headers.get("If-Range", headers["ETag"]) == headers["ETag"]:
        span = requested_range(request.headers.get("Range", ""), asset.size)
    if span is None:
        span, status = range(asset.size), 200
    elif span:
        status, headers["Content-Range"] = 206, f"bytes {span.start}-{span.stop - 1}/{asset.size}"
    else:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{asset.size}"})
    headers |= {"Content-Type": asset.content_type, "Content-Length": str(len(span))}
    chunks = () if request.method == "HEAD" else store.read(asset.stored_name, span)
    return StreamingHttpResponse(chunks, status=status, headers=headers)


def export_response(export: Export, *, with_media: bool) -> HttpResponseBase:
    response: HttpResponseBase
    if with_media:
        response, name = StreamingHttpResponse(export.as_zip(), "application/zip"), f"{export.benchmark.name}.zip"
    else:
        content_type = "application/json" if export.data.lstrip()[:1] == b"[" else "application/x-ndjson"
        response, name = HttpResponse(export.data, content_type), export.file_name
    response["Content-Disposition"] = content_disposition_header(True, " ".join(name.split())) or "attachment"
    response["Cache-Control"] = "no-store"
    response["X-Earmark-Items"] = export.items
    response["X-Earmark-Left-Out"] = json.dumps(export.left_out)
    return response
