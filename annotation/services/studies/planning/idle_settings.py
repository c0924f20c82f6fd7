"""Find the settings that change nothing for a study's items: a new study refuses them, and no report claims them."""

from collections.abc import Iterable, Sequence

from annotation.domain.errors import Refusal
from annotation.domain.item import Content
from annotation.domain.option_order import FREE, ties_of
from annotation.kinds.base import Kind, Protocol
from annotation.kinds.settings import Setting
from annotation.models import Revision, Study
from annotation.services.db.batches import batches

Asked = Iterable[tuple[int, str]]
"""For each of a study's units, the id of its revision and its language."""


def no_effect(setting: Setting, value: str, cause: str) -> Refusal:
    return Refusal(
        f"The setting “{setting.label}: {setting.choices[value].lower()}” ({setting.name}={value}) would have no "
        f"effect, because {cause}. Make the study without it.",
        field=setting.name,
    )


def require_effects(kind: Kind, protocol: Protocol, given: Iterable[str], asked: Asked) -> None:
    """Refuse the first of the settings named in `given` that has no effect on any item."""
    idle = _idle([setting for setting in kind.settings if setting.name in given], protocol, asked)
    for setting, cause in idle:
        raise no_effect(setting, protocol.settings[setting.name], cause)


def settings_in_force(study: Study) -> list[Setting]:
    """Return the study's settings, less those that did nothing, such as a listening rule where no clip was played."""
    asked = study.units.values_list("initial_revision", "language")
    idle = [setting for setting, _ in _idle(study.kind.settings, study.protocol, asked)]
    return [setting for setting in study.kind.settings if setting not in idle]


def _idle(settings: Sequence[Setting], protocol: Protocol, asked: Asked) -> list[tuple[Setting, str]]:
    """Return each idle setting with the cause. Usually the first item shows that there is none."""
    idle = [(setting, "there is no item") for setting in settings if setting.why_idle]
    for batch in batches(asked, 100):
        if not idle:
            break
        rows = Revision.objects.filter(pk__in=[pk for pk, _ in batch]).values_list("pk", "data", "item__language")
        revisions = {pk: (data, language) for pk, data, language in rows}
        for pk, language in batch:
            if not idle:
                break
            content, own = Content.from_json(revisions[pk][0]), revisions[pk][1]
            ties = ties_of(content, own)
            # Earmark may be able to read the translation, though not its source.
            ties = FREE if ties.is_unknown_language and language != own else ties
            causes = ((each, each.why_idle(protocol.settings, content, ties)) for each, _ in idle if each.why_idle)
            idle = [(setting, cause) for setting, cause in causes if cause]
    return idle
