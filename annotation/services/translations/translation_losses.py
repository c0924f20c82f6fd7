"""Notice a file that would replace most of what reviewers accepted, as one given under the wrong language does."""

from dataclasses import replace

from annotation.domain.text import counted
from annotation.formats.translation_files import Delivery
from annotation.models import Benchmark, Translation, TranslationState
from annotation.services.translations.translation_plans import TranslationPermissions, plan_for


def warning_of_loss(benchmark: Benchmark, delivery: Delivery, leave: TranslationPermissions) -> str:
    """Name each language in which accepted translations would be replaced for more than half of its items."""
    warnings = []
    for language in dict.fromkeys(each.language for each in delivery.supplied):
        present = Translation.objects.present().filter(item__benchmark=benchmark, language=language)
        present = present.filter(item__is_removed=False)
        accepted = {each.item_id: each.texts for each in present.with_state().filter(state=TranslationState.ACCEPTED)}
        if 2 * len(accepted) <= (total := present.count()):
            continue
        own = replace(delivery, supplied=[each for each in delivery.supplied if each.language == language])
        news = plan_for(benchmark, own, leave).news[language]
        lost = sum(accepted.get(new.item.pk, new.texts) != new.texts for new in news)
        if lost > 1 and 2 * lost > total:
            warnings.append(
                f"{delivery.name} would replace {counted(lost, 'accepted translation')} into {language}, "
                f"of {total:,} in all. They would need a new review."
            )
    return " ".join(warnings)
