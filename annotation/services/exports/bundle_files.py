from collections.abc import Iterable
from typing import Any

from annotation.services.exports.bundles import Member, Role


def own_files(members: Iterable[Any] | None) -> list[str]:
    """The stored files of a bundle's `members` that are no asset's."""
    return [str(member.source) for member in (Member(*each) for each in members or ()) if member.role != Role.MEDIA]
