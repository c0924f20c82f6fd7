"""MMAR: MMAU's shape under other names. Its `language` is the clip's, so that is a tag and no more."""

from collections.abc import Mapping, Set
from typing import Any

from annotation.formats.mmau import Mmau


class Mmar(Mmau):
    name = "mmar"
    title = "MMAR"
    required = ("id", "audio_path", "question", "choices")

    def recognises(self, fields: Set[str]) -> bool:
        # Many a table has the required fields, and keys that are letters or numbers.
        return super().recognises(fields) and bool(fields & {"modality", "sub-category"})

    def clip_field(self, record: Mapping[str, Any]) -> str:
        return "audio_path"


FORMAT = Mmar()
