"""Write many translations into a draft, checked without any lock, and switch a benchmark over to them."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from annotation.domain.facets import translation_into
from annotation.domain.translations import Pairing
from annotation.models import Benchmark, Item, Rendering, Translation, TranslationFinding
from annotation.services.accounts.access import Actor
from annotation.services.db.batches import batches, lists_by
from annotation.services.db.locks import require_lock
from annotation.services.db.rows import WORTH_ANALYSING, analyse, insert, insert_numbered
from annotation.services.drafts.drafts import Draft
from annotation.services.studies.planning.rounds import return_to_review
from annotation.services.translations import translation_memory
from annotation.services.translations.translation_findings import found_in, glossary_of
from annotation.services.translations.translations import NewTranslation, revoke_corrected

_COLUMNS = ("item", "language", "number", "turns", "options", "source_hash", "covers", "file_key")


class Staged(NamedTuple):
    holder: int
    """An item of the draft."""
    number: int
    pairing: Pairing
    is_fresh: bool


def stage_translations(actor: Actor, draft: Draft, benchmark: Benchmark, news: Iterable[Staged], reason: str) -> None:
    """Write translations into a draft. Findings that compare items are missing until `recheck_recurring` has run."""
    for batch in batches(news, 1000):
        rows = list(map(_row, batch))
        strings = [
            (n, each.pairing.language, translation_memory.digest(source), text)
            for n, each in enumerate(batch)
            for source, text in translation_memory.strings_of(each.pairing.source, each.pairing.texts)
        ]
        found = [(n, *said) for n, each in enumerate(batch) if each.is_fresh for said in found_in(each.pairing).items()]
        with draft.short_transaction():
            ids = insert_numbered(Translation, _COLUMNS, rows, reason=reason, **actor.signature(benchmark.pk))
            indexed = [(ids[n], *rest) for n, *rest in strings]
            insert(Rendering, ("translation", "language", "source", "text"), indexed, benchmark=draft.holder)
            insert(TranslationFinding, ("translation", "code", "message"), [(ids[n], *rest) for n, *rest in found])


def stage_for_items(
    actor: Actor, draft: Draft, benchmark: Benchmark, language: str, news: Sequence[NewTranslation], reason: str
) -> None:
    """Write translations into a draft, each on a new stand-in, for items that change in nothing else."""
    glossary = glossary_of(benchmark.pk, language)
    for batch in batches(news, 1000):
        with draft.short_transaction():
            rows = [(new.item.pk, str(new.item.pk)) for new in batch]
            blank = {"source_data": {}, "position": 0, "group_number": 0}
            holders = insert_numbered(Item, ("replaces", "source_id"), rows, benchmark=draft.holder, **blank)
        staged = (
            Staged(
                holder,
                new.number,
                Pairing(new.made_from, new.texts, new.item.language, language, glossary, file_key=new.file_key),
                new.made_from.text_hash() == new.item.current.text_hash,
            )
            for holder, new in zip(holders, batch, strict=True)
        )
        stage_translations(actor, draft, benchmark, staged, reason)
    if len(news) >= WORTH_ANALYSING:
        analyse(Item, Translation, Rendering)


def switch_translations(actor: Actor, draft: Draft, benchmark: Benchmark, reason: str) -> None:
    """Move a draft's translations to the real items. The caller must then update the units."""
    require_lock(benchmark.pk)
    present = Translation.every.present().filter(item=OuterRef("item__replaces"), language=OuterRef("language"))
    staged = Translation.every.filter(item__in=draft.stand_ins)
    before = [Subquery(present.values(name)) for name in ("pk", "covers")]
    rows = staged.values_list("item__replaces", "language", "covers", *before)
    replacing = [(item, code, old, new != old_covers) for item, code, new, old, old_covers in rows if old]
    for batch in batches(replacing):
        replaced = Translation.every.filter(pk__in=[old for _, _, old, _ in batch])
        Rendering.every.filter(translation__in=replaced).delete()
        replaced.update(is_present=False)
        revoke_corrected(list(replaced.filter(pk__in=[old for *_, old, differs in batch if differs], is_edit=True)))
    draft.hand_over(Translation, created_at=timezone.now())
    Rendering.every.filter(benchmark=draft.holder).update(benchmark=benchmark)
    for language, item_ids in lists_by((code, item) for item, code, _, differs in replacing if differs).items():
        return_to_review(actor, benchmark.pk, item_ids, translation_into(language), reason)


def _row(new: Staged) -> tuple[object, ...]:
    source, texts = new.pairing.source, new.pairing.texts
    said = json.dumps(texts.turns), json.dumps(dict(texts.options))
    hashes = source.text_hash(), texts.hash_with(source)
    return new.holder, new.pairing.language, new.number, *said, *hashes, new.pairing.file_key
