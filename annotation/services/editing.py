"""Edit an item outside any study. That accepts nothing; services.decisions does."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.core.files.uploadedfile import UploadedFile

from annotation.domain.errors import Refusal
from annotation.domain.item import Content, Media, Option
from annotation.domain.text import require_storable
from annotation.formats.reading import MAX_OPTIONS
from annotation.models import Benchmark, Item, Revision, Role
from annotation.services import assets
from annotation.services.access import Actor, require_role
from annotation.services.locks import writing
from annotation.services.revisions import add_revision


@dataclass(frozen=True)
class Edit:
    """Whatever is not mentioned stays."""

    turns: Mapping[int, str] = field(default_factory=dict)
    options: Mapping[str, str] = field(default_factory=dict)
    """Text by option id. An id that the item lacks adds an option, unless the text is blank."""
    removed: Sequence[str] = ()
    key: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, UploadedFile[bytes]] = field(default_factory=dict)
    """Replacements, by the path of the media that they replace."""


def edit_item(actor: Actor, item: Item, base: int, edit: Edit, reason: str) -> Revision:
    """`base` is the number of the revision that the editor was looking at."""
    require_role(actor, item.benchmark_id, Role.OWNER)
    reason = clean_reason(reason)
    content = edited(item.current.content, edit)
    with writing(item.benchmark_id):
        require_unchanged(item, base)
        return add_revision(actor, item, content, reason)


def take_source_as_sound(actor: Actor, benchmark: Benchmark, is_sound: bool) -> None:
    require_role(actor, benchmark.pk, Role.OWNER)
    benchmark.source_is_sound = is_sound
    benchmark.save(update_fields=["source_is_sound"])


def clean_reason(reason: str) -> str:
    if not reason.strip():
        raise Refusal("Give a reason. It is kept in the item's history.", field="reason")
    return require_storable(reason, "The reason", "reason").strip()


def require_unchanged(item: Item, base: int) -> None:
    loaded = item.revision_id
    item.refresh_from_db(fields=["revision", "is_dropped"])
    if item.revision_id != loaded or item.current.number != base:
        raise Refusal(
            f"Someone changed this item while you had it open ({item.current.author}: “{item.current.reason}”). "
            "Nothing was saved. Open the item again to see their change."
        )


def edited(content: Content, edit: Edit) -> Content:
    known = {option.id for option in content.options}
    options = [
        replace(o, text=_kept(o.text, edit.options.get(o.id))) for o in content.options if o.id not in edit.removed
    ]
    key = edit.key or content.key
    for label, text in edit.options.items():
        if label not in known and text.strip():
            # Random, so that it can never take over the votes of an option that was removed.
            options.append(Option(f"n{secrets.token_hex(4)}", _kept("", text)))
            key = options[-1].id if key == label else key
    if len(options) > MAX_OPTIONS:
        raise Refusal(f"An item can have at most {MAX_OPTIONS} options.")
    if key is not None and not any(option.id == key and not option.is_empty for option in options):
        raise Refusal("The key must be one of the remaining options, and not an empty one.", field="key")
    replacements: dict[str, Media] = {
        media.path: assets.replacement_for(media, file, file.name or "The file")
        for media in content.all_media()
        if (file := edit.files.get(media.path))
    }
    result = Content(
        turns=tuple(replace(turn, text=_kept(turn.text, edit.turns.get(n))) for n, turn in enumerate(content.turns)),
        options=tuple(options),
        key=key,
        stray_key=content.stray_key if key is None else None,
        tags={name: _kept(value, edit.tags.get(name)) for name, value in content.tags.items()},
    ).map_media(lambda media: replacements.get(media.path, media))
    if result == content:
        raise Refusal("Nothing was changed.")
    return result


def _kept(old: str, new: str | None) -> str:
    """Browsers respell line breaks, which must not pass for an edit."""
    if new is None or _unix(new) == _unix(old):
        return old
    return _unix(require_storable(new, "The text"))


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
