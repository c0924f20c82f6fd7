import json

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotation.services.exporting import Export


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
