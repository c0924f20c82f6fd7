"""One HTTP exchange with an endpoint, through the `openai` package. Nothing else in Earmark calls out to a model."""

import ipaddress
import json
import logging
import ssl
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

MAX_REPLY_BYTES = 4_000_000
MAX_IMAGE_REPLY_BYTES = 40_000_000
_SECONDS_TO_CONNECT = 15
_KEPT_HEADERS = ("host", "accept", "content-type", "content-length", "transfer-encoding", "connection")

# With OPENAI_LOG set, these would log requests and servers' errors, which can repeat the key.
for _name in ("openai", "httpx2", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.WARNING)


class Unreachable(Exception):
    pass


class TimedOut(Exception):
    pass


class UnreadableBody(Exception):
    pass


@dataclass(frozen=True)
class Exchange:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport:
    def __init__(self, url: str, key: str, seconds: float) -> None:
        self._key, self._seconds = key, seconds
        http = httpx2.Client(
            follow_redirects=False,
            # A proxy cannot reach this machine's own servers.
            trust_env=not _is_local(url),
            # Loading the trusted certificates is slow, and plain HTTP has no use for them. This context trusts none.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if urlsplit(url).scheme == "http" else True,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=256),
            event_hooks={"request": [self._set_headers], "response": [self._limit]},
        )
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _SECONDS_TO_CONNECT))
        self._api = openai.OpenAI(api_key="unused", base_url=url, http_client=http, max_retries=0, timeout=timeout)

    def post(self, path: str, body: dict[str, Any]) -> Exchange:
        """Send a body as JSON, or as a form if it has a file. Any status is returned, and none is raised."""
        sent: dict[str, Any]
        if "file" in body:
            fields = {name: value for name, value in body.items() if name != "file"}
            sent, content_type = {"body": fields, "files": [("file", body["file"])]}, "multipart/form-data"
        else:
            # The package writes JSON as UTF-8, which takes five times as long for a clip as writing it as ASCII.
            sent, content_type = {"content": json.dumps(body).encode()}, "application/json"
        try:
            response = self._api.post(
                path, cast_to=httpx2.Response, options={"headers": {"Content-Type": content_type}}, **sent
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if isinstance(cause, TimedOut | UnreadableBody):
                raise cause from None
            if isinstance(cause, httpx2.ReadTimeout | httpx2.WriteTimeout):
                raise TimedOut from None
            raise Unreachable(str(cause) or type(cause).__name__) from None
        return Exchange(response.status_code, response.headers, response.content)

    def close(self) -> None:
        self._api.close()

    def _set_headers(self, request: httpx2.Request) -> None:
        """Keep only the headers that HTTP needs, because the package adds others from OPENAI_ variables."""
        kept = {name: value for name, value in request.headers.items() if name in _KEPT_HEADERS}
        kept |= {"host": request.url.netloc.decode(), "accept": "application/json", "user-agent": "Earmark"}
        # A compressed reply could grow past any limit when it is unpacked.
        kept["accept-encoding"] = "identity"
        request.headers = httpx2.Headers(kept | ({"authorization": f"Bearer {self._key}"} if self._key else {}))
        request.extensions["deadline"] = time.monotonic() + self._seconds

    def _limit(self, response: httpx2.Response) -> None:
        if response.headers.get("content-encoding", "identity") != "identity":
            raise UnreadableBody("The server compressed its reply, though it was asked not to.")
        is_image = response.request.url.path.endswith("/images/generations")
        most = MAX_IMAGE_REPLY_BYTES if is_image else MAX_REPLY_BYTES
        response.stream = _LimitedStream(response.stream, most, response.request.extensions["deadline"])


class _LimitedStream(httpx2.SyncByteStream):
    """A reply's body, which is given up once it is too large or has trickled for too long."""

    def __init__(self, stream: Any, most: int, deadline: float) -> None:
        self._stream, self._most, self._deadline = stream, most, deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > self._most:
                raise UnreadableBody(f"The reply is too large: it has over {self._most / 1e6:.0f} MB.")
            if time.monotonic() > self._deadline:
                raise TimedOut
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
