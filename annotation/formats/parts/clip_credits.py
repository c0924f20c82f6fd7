"""The licences and credits of an item's media, as its record gives them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from annotation.domain import built
from annotation.domain.item import Content, Media
from annotation.domain.text import tidy

CLIPS = "clips"
"""The field that lists an item's source clips, in a written item's record and in a recipe's note."""
_COLUMN = re.compile(
    r"(?:(?P<image>image|picture|photo)|audio|clip|sound|video|media|source)?"
    r"(?:(?P<licence>licen[cs]e)|credit|attribution|author|artist|creator|uploader|username|copyright)s?"
    r"(?:name|url|link)?"
)
_LINK = re.compile(r"(?<!\S)(?=\S*?(?:://|www\.|\w\.[a-z]{2,6}/))\S+", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>")
_LICENCE = re.compile(r"\bCC[- ]BY(?:[- ](?:NC|SA|ND))*(?:[- ]\d\.\d)?", re.IGNORECASE)
_BY = re.compile(r"\bby\b:?", re.IGNORECASE)
_TITLE_OR_ID = re.compile(r"""["“”„«»「『/]|(?<!\w)['‘]|\w\.[a-z][a-z0-9]{2,3}\b|\d{5}|\s[-–—|]\s|:""", re.IGNORECASE)
_COMMON_WORDS = frozenset({"the", "and"})
_LICENCE_WORDS = (
    "cc by nc sa nd creative commons attribution non commercial noncommercial share alike sharealike no derivatives "
    "noderivatives derivs noderivs sampling plus zero public domain mark dedication international unported generic "
    "universal licence license licenses version v http https www creativecommons org publicdomain deed en legalcode "
    "mit apache bsd clause gpl lgpl agpl gfdl odc odbl pddl cdla permissive sharing all rights reserved or and later"
)
_USUAL_LICENCE = re.compile(rf"(?:(?:{'|'.join(_LICENCE_WORDS.split())})(?![a-z])|\d(?!\d)|[\W_])*+", re.IGNORECASE)
_OTHER_LICENCE = "other"


class ClipCredit(NamedTuple):
    licence: str
    credit: str


def credits_of(record: Mapping[str, Any], content: Content, as_imported: Content) -> Iterator[tuple[Media, ClipCredit]]:
    """Yield each of an item's media files with each credit that applies to it."""
    media = content.all_media()
    if listed := _listed_clips(record):
        # A cut or a degraded copy has a hash of its own, so it gets the credits of all clips that did not go out whole.
        hashes = {each.asset for each in media}
        processed = [credit for sha256, credit in listed if sha256 not in hashes]
        for each in media:
            own = [credit for sha256, credit in listed if sha256 == each.asset]
            is_derived = not each.is_image and (CLIPS in record or _is_as_imported(each, as_imported))
            for credit in own or (processed or [credit for _, credit in listed]) * is_derived:
                yield from [(each, credit)] * any(credit)
    tags = record.get("tags")
    fields = {**record, **(tags if isinstance(tags, dict) else {}), **content.tags}
    for of_images, credit in _in_columns(fields).items():
        yield from ((m, credit) for m in media if m.is_image == of_images and _is_as_imported(m, as_imported))


def clips_stated_in(source: str) -> dict[str, Any]:
    """Return the field that lists a written item's clips, given its record's text, or nothing if it has none."""
    if f'"{CLIPS}"' in source:
        with suppress(ValueError):
            if isinstance(record := json.loads(source), dict) and _listed_clips(record):
                return {CLIPS: record.get(CLIPS)}
    return {}


def licence_alone(credit: ClipCredit) -> ClipCredit:
    """Cut a credit down to the name of a well-known licence, which is all that a hidden split says unasked.

    No rule can tell whether a name gives a key away: "Queen" does if the options are the titles of songs.
    """
    return ClipCredit(credit.licence if _USUAL_LICENCE.fullmatch(credit.licence) else _OTHER_LICENCE, "")


def without_titles(credit: ClipCredit, content: Content) -> ClipCredit:
    """Cut a credit down to its licence and its maker's name, for a hidden split whose owner wants the names.

    A title such as "Dog barking" says what is heard, and so does the page behind a link. A name that has a word of
    any option is left out too, whether or not that option is the key.
    """
    said = " ".join([content.reference, *(option.text for option in content.options)]).casefold()
    words = {word for word in re.findall(r"\w+", said) if len(word) > 2 or not word.isascii()} - _COMMON_WORDS
    name = _BY.split(_LICENCE.sub(" ", _LINK.sub(" ", _ASIDE.sub(" ", credit.credit))))[-1]
    name = tidy(name).strip(" ,;.-")

    def may_tell(text: str) -> bool:
        return bool(_TITLE_OR_ID.search(text)) or any(word in text.casefold() for word in words)

    licence = licence_alone(credit).licence if may_tell(credit.licence) else credit.licence
    return ClipCredit(licence, "" if may_tell(name) else name)


def _listed_clips(record: Mapping[str, Any]) -> list[tuple[object, ClipCredit]]:
    clips = (record[built.FIELD] if built.note_in(record).recipe else record).get(CLIPS)
    return [
        (clip["sha256"], ClipCredit(_text(clip.get("licence")), _text(clip.get("credit"))))
        for clip in (clips if isinstance(clips, list) else ())
        if isinstance(clip, dict) and isinstance(clip.get("sha256"), str)
    ]


def _in_columns(fields: Mapping[str, Any]) -> dict[bool, ClipCredit]:
    """Return the credit that a record's columns give, by whether it is for the images."""
    found: dict[bool, tuple[dict[str, None], dict[str, None]]] = {}
    for name, value in fields.items():
        if (column := _column(name)) and (text := _text(value)):
            licences, credits = found.setdefault(bool(column["image"]), ({}, {}))
            (licences if column["licence"] else credits)[text] = None
    return {of_images: ClipCredit(*map(", ".join, texts)) for of_images, texts in found.items()}


@lru_cache(maxsize=1024)
def _column(name: str) -> re.Match[str] | None:
    return _COLUMN.fullmatch(re.sub(r"[\W_]+", "", name.casefold()))


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    return tidy(value) if isinstance(value, str) else ""


def _is_as_imported(media: Media, as_imported: Content) -> bool:
    """Tell whether a record's credit is for this file, which it is not if someone replaced the file in Earmark."""
    return any(m.asset == media.asset if m.asset else m.path == media.path for m in as_imported.all_media())
