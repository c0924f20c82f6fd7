"""Staff change one translation: by a decision, which accepts it or sends it back, or by an edit, which does neither."""

from collections.abc import Sequence

from annotation.domain.errors import Refusal
from annotation.domain.facets import translation_into
from annotation.domain.item import Texts
from annotation.kinds.marked_errors import quoted_error
from annotation.kinds.translation_form import read_rows, require_unblocked
from annotation.models import Decision, Item, Role, Translation
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.locks import lock_benchmark
from annotation.services.items import decisions
from annotation.services.items.editing import clean_reason, require_unchanged
from annotation.services.translations.open_errors import major_errors_in
from annotation.services.translations.translations import NewTranslation, add_translations, present_translation

_NOTHING = Texts((), {})


def decide_translation(
    actor: Actor,
    item: Item,
    language: str,
    verdict: decisions.DecisionRequest,
    seen: int,
    rows: Sequence[str],
    *,
    overrule: bool = False,
) -> Decision:
    """Keep, edit or send back a translation. `seen` is the number of the one that the adjudicator had before them.

    Keeping it overrules its marked errors. An edit may have overlooked one, so it does that only with `overrule`.
    """

    def change() -> str:
        present, source = _unchanged(item, language, seen), item.current.content
        if present is None:
            raise Refusal("This item has no translation to decide on. Upload one first.")
        if verdict.ruling == Decision.Ruling.SEND_BACK:
            return present.covers
        texts = _typed(item, present, rows) if verdict.ruling == Decision.Ruling.EDIT else present.texts
        require_unblocked(source, texts, language)
        is_checked = verdict.ruling == Decision.Ruling.EDIT and not overrule
        if is_checked and (left := major_errors_in(item.pk, language, source, texts)):
            raise Refusal(
                f"A reviewer marked a major error that this edit leaves in place: {quoted_error(left[0])}. "
                "Change that text, or tick “Overrule the major errors that remain”."
            )
        # Keeping a stale one says that it holds for the new source too.
        if texts != present.texts or present.is_stale:
            new = NewTranslation(item, texts, is_edit=True)
            [present] = add_translations(actor, language, [new], clean_reason(verdict.reason), in_review=True)
        return present.covers

    return decisions.settle(actor, item, translation_into(language), verdict, change)


def edit_translation(
    actor: Actor, item: Item, language: str, base: int, seen: int, rows: Sequence[str], reason: str
) -> Translation:
    require_role(actor, item.benchmark_id, Role.OWNER)
    reason = clean_reason(reason)
    with lock_benchmark(item.benchmark_id):
        require_unchanged(item, base)
        texts = _typed(item, _unchanged(item, language, seen), rows)
        require_unblocked(item.current.content, texts, language)
        return add_translations(actor, language, [NewTranslation(item, texts, is_edit=True)], reason)[0]


def _typed(item: Item, present: Translation | None, rows: Sequence[str]) -> Texts:
    texts = read_rows(list(rows), item.current.content, present.texts if present else _NOTHING)
    if present and texts == present.texts and not present.is_stale:
        raise Refusal("Nothing was changed. Edit at least one text before you save.")
    return texts


def _unchanged(item: Item, language: str, seen: int) -> Translation | None:
    present = present_translation(item, language)
    if present and present.number != seen:
        raise Refusal(
            f"Someone changed this translation while you had it open ({present.author}: “{present.reason}”). "
            "Nothing was saved. Open it again to see their change."
        )
    return present
