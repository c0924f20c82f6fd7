"""Find which of a study's answers are about the items as they are at present, and the keys to mark them by."""

from operator import itemgetter

import numpy as np
from django.db.models import F, QuerySet

from annotation.domain.hashing import number_for
from annotation.domain.item import Content, wording_of
from annotation.kinds.choosing import labels_in
from annotation.kinds.typed_answers import TYPED
from annotation.models import Answer, Item, Revision, Study, Translation, Unit
from annotation.services.db.columns import Coded, among
from annotation.stats.arrays import SMALL, Ints

OUTDATED = -2
"""In place of a key, for an answer whose item was reworded or dropped since."""


def present_keys(study: Study, answer: Ints, unit: Ints, wording: Ints, summaries: Coded) -> Ints | None:
    """Return the label of each answer's present key, -1 for none, or OUTDATED. Return None if no item ever changed."""
    revisions = _revisions_of_revised(study)
    now, saw_old_images = _changed_units(study, revisions), np.isin(answer, _answers_to_old_images(study, revisions))
    if not len(rows := np.flatnonzero(np.isin(unit, list(now)))) and not saw_old_images.any():
        return None
    keys = summaries.numbers(itemgetter("key"), SMALL)
    for row, unit_id, shown, facts in zip(rows, unit[rows].tolist(), wording[rows], summaries.at(rows), strict=True):
        present, key = now[unit_id]
        if shown == present and TYPED in facts:
            # The wording includes the reference answers, so the mark still holds.
            continue
        keys[row] = OUTDATED if shown != present else key if key in facts["offered"] else -1
    keys[saw_old_images] = OUTDATED
    return keys


def _answers_to_old_images(study: Study, revisions: QuerySet[Revision]) -> list[int]:
    if not study.kind.depends_on_illustrations(study.protocol):
        return []
    old = revisions.exclude(illustrations_hash=F("item__revision__illustrations_hash"))
    ids = list(old.values_list("pk", flat=True))
    return list(Answer.every.filter(assignment__revision__in=among(ids)).values_list("pk", flat=True)) if ids else []


def _revisions_of_revised(study: Study) -> QuerySet[Revision]:
    # An index has the few items that were revised at all, so that only their revisions are read.
    revised = Revision.every.filter(item__benchmark=study.benchmark_id, number=2)
    return Revision.every.filter(item__in=among(revised.values_list("item", flat=True)))


def _changed_units(study: Study, revisions: QuerySet[Revision]) -> dict[int, tuple[int, int]]:
    """Return the present wording's hash and the key's label, for each unit whose item was changed or dropped."""
    own = {"item__benchmark": study.benchmark_id}
    changed = set(revisions.exclude(question_hash=F("item__revision__question_hash")).values_list("item", flat=True))
    translations = Translation.objects.filter(**own, language__in=study.languages)
    changed.update(translations.filter(number=2).values_list("item", flat=True))
    items = Item.objects.filter(benchmark=study.benchmark_id)
    dropped = set(items.filter(is_dropped=True).values_list("pk", flat=True))
    if not changed and not dropped:
        return {}
    data = dict(Item.objects.filter(pk__in=among(changed - dropped)).values_list("pk", "revision__data"))
    present = translations.filter(item__in=among(data), is_present=True)
    texts = {(each.item_id, each.language): each.texts for each in present}
    units, found = Unit.objects.filter(item__in=among(changed | dropped)), {}
    for pk, study_id, item, language in units.values_list("pk", "study", "item", "language"):
        if study_id == study.pk and item in data:
            content = study.kind.as_shown(Content.from_json(data[item]), texts.get((item, language)))
            found[pk] = number_for(wording_of(content)), labels_in(content).get(content.key, -1)
        elif study_id == study.pk:
            found[pk] = 0, -1
    return found
