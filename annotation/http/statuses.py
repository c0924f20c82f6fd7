from annotation.domain.errors import Forbidden, NotFound, NotSignedIn, Refusal, TooLarge, TooMany


def status_of(refusal: Refusal) -> int:
    return {NotSignedIn: 401, Forbidden: 403, NotFound: 404, TooLarge: 413, TooMany: 429}.get(type(refusal), 400)


def headers_of(refusal: Refusal) -> dict[str, str]:
    return {"Retry-After": str(refusal.seconds_to_wait)} if isinstance(refusal, TooMany) else {}
