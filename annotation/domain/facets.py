"""A facet is an aspect of an item (for a translation, with its language) that is accepted or disputed on its own."""

from typing import NamedTuple

from annotation.domain.item import Aspect, Content, Texts


class Facet(NamedTuple):
    aspect: str
    language: str = ""

    def hash_of(self, content: Content, texts: Texts | None = None) -> str:
        """Return the hash of the content that an acceptance of this facet covers."""
        if self.aspect == Aspect.TRANSLATION:
            assert texts is not None
            return texts.hash_with(content)
        return content.illustrations_hash() if self.aspect == Aspect.ILLUSTRATIONS else content.question_hash()

    @property
    def fields(self) -> dict[str, str]:
        return self._asdict()


QUESTION = Facet(Aspect.QUESTION)
ILLUSTRATIONS = Facet(Aspect.ILLUSTRATIONS)


def translation_into(language: str) -> Facet:
    return Facet(Aspect.TRANSLATION, language)
