from annotation.domain.errors import Busy, Forbidden, NotFound, NotSignedIn, Refusal, TooLarge, TooMany

_STATUSES = {NotSignedIn: 401, Forbidden: 403, NotFound: 404, TooLarge: 413, TooMany: 429, Busy: 503}


def status_of(refusal: Refusal) -> int:
    return _STATUSES.get(type(refusal), 400)


def headers_of(refusal: Refusal) -> dict[str, str]:
    return {"Retry-After": str(refusal.seconds_to_wait)} if isinstance(refusal, TooMany) else {}
