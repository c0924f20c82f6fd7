from functools import partial

from django.http import HttpRequest, HttpResponseBase

from annotation.http.downloads import ranged_response
from annotation.models import Asset
from annotation.services import store
from annotation.services.items.assets import served_file


def media_response(request: HttpRequest, asset: Asset, *, thumbnail: bool = False) -> HttpResponseBase:
    """With no name, date or content hash in it: each could identify the clip."""
    file = served_file(asset, thumbnail=thumbnail)
    # What lies behind a media URL never changes, so one constant is a true validator for all of them.
    headers = {"ETag": '"1"', "Cache-Control": "private, max-age=3600", "Content-Type": file.content_type}
    # Whatever a browser took the bytes for, they could run no script and would not be of this site.
    headers["Content-Security-Policy"] = "default-src 'none'; frame-ancestors 'none'; sandbox"
    return ranged_response(request, file.size, partial(store.read, file.stored_name), headers)
