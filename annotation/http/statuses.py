from annotation.domain.errors import Forbidden, NotFound, NotSignedIn, Refusal


def status_of(refusal: Refusal) -> int:
    return {NotSignedIn: 401, Forbidden: 403, NotFound: 404}.get(type(refusal), 400)
