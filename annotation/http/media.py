from functools import partial

from django.http import HttpRequest, HttpResponseBase

from annotation.http.downloads import ranged_response
from annotation.models import Asset
from annotation.services.items.assets import served_file
from annotation.services.storage import store

# A player asks for the rest of a clip and stops reading once it has enough. A streamed reply would then keep one of the
# server's few threads for as long as the page is open. A reply in one piece keeps none, and the player asks for more.
PIECE_BYTES = 2 * 2**20


def media_response(request: HttpRequest, asset: Asset, *, thumbnail: bool = False) -> HttpResponseBase:
    """Send a clip or an image, without a name, date or content hash, because each could identify it."""
    file = served_file(asset, thumbnail=thumbnail)
    # What lies behind a media URL never changes, so one constant is a true validator for all of them.
    headers = {"ETag": '"1"', "Cache-Control": "private, max-age=3600", "Content-Type": file.content_type}
    # Whatever a browser took the bytes for, they could run no script and would not be of this site.
    headers["Content-Security-Policy"] = "default-src 'none'; frame-ancestors 'none'; sandbox"
    read = partial(store.read, file.stored_name)
    return ranged_response(request, file.size, read, headers, streams_from=PIECE_BYTES + 1, piece=PIECE_BYTES)
