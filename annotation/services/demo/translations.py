"""Model-written translations with faults planted in them, and a review of them that is under way."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.domain.item import Texts
from annotation.domain.selection import Selection
from annotation.domain.translations import TermRule
from annotation.models import Assignment, Benchmark, GlossaryTerm, Item, Role, Seat, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.db.locks import lock_benchmark
from annotation.services.demo.simulating import simulate
from annotation.services.studies import people
from annotation.services.studies.planning import studies
from annotation.services.studies.seats.submissions import Submission
from annotation.services.studies.selection import StudyScope
from annotation.services.translations.translations import NewTranslation, add_translations

_LANGUAGES = ("de", "es", "ja")
_PHRASES = {
    "How many beeps do you hear?": (
        "Wie viele Pieptöne hören Sie?",
        "¿Cuántos pitidos oye?",
        "ビープ音は何回聞こえますか？",
    ),
    "How many knocks do you hear?": ("Wie oft wird geklopft?", "¿Cuántos golpes oye?", "ノックは何回聞こえますか？"),
    "Two": ("Zwei", "Dos", "2回"),
    "Three": ("Drei", "Tres", "3回"),
    "Four": ("Vier", "Cuatro", "4回"),
    "Five": ("Fünf", "Cinco", "5回"),
    "What does the pitch do?": (
        "Wie verändert sich die Tonhöhe?",
        "¿Cómo cambia el tono?",
        "音の高さはどう変化しますか？",
    ),
    "It rises": ("Sie steigt", "Sube", "上がる"),
    "It falls": ("Sie fällt", "Baja", "下がる"),
    "It rises, then falls": ("Sie steigt und fällt dann", "Sube y luego baja", "上がってから下がる"),
    "It stays the same": ("Sie bleibt gleich", "No cambia", "変わらない"),
    "Which sound comes first?": (
        "Welches Geräusch kommt zuerst?",
        "¿Qué sonido se oye primero?",
        "最初に聞こえる音はどれですか？",
    ),
    "Which sound comes last?": (
        "Welches Geräusch kommt zuletzt?",
        "¿Qué sonido se oye al final?",
        "最後に聞こえる音はどれですか？",
    ),
    "A beep": ("Ein Piepton", "Un pitido", "ビープ音"),
    "A hiss": ("Ein Zischen", "Un siseo", "シューという音"),
    "A knock": ("Ein Klopfen", "Un golpe", "ノックの音"),
    "None of the above": ("Keines davon", "Ninguno de los anteriores", "上記のどれでもない"),
}


class Fault(NamedTuple):
    source: str
    text: str
    category: str


# Each goes into the first item that has its source string and no fault yet. No check notices the last of a language.
_FAULTS = {
    "de": [
        Fault("It falls", "Sie steigt", "accuracy/mistranslation"),
        Fault("Which sound comes first?", "Which sound comes first?", "accuracy/untranslated"),
        Fault("Four", "14", "accuracy/mistranslation"),
        Fault("What does the pitch do?", "Was macht das Spielfeld?", "terminology"),
        Fault("Which sound comes last?", "Welches Geräusch kommt zuerst?", "accuracy/mistranslation"),
    ],
    "es": [
        Fault("A knock", "", "accuracy/omission"),
        Fault("How many knocks do you hear?", "¿Cuántos pitidos oye?", "accuracy/mistranslation"),
    ],
    "ja": [
        Fault("It stays the same", "변하지 않는다", "accuracy/untranslated"),
        Fault("Three", "8回", "accuracy/mistranslation"),
        Fault("Which sound comes first?", "最後に聞こえる音はどれですか？", "accuracy/mistranslation"),
    ],
}


def open_translation_study(baseline: Study, visitor: str) -> Study:
    """Open the demo's translation review, leaving German to the visitor and avoiding their blind items."""
    benchmark = baseline.benchmark
    blind = baseline.seats.filter(state=Seat.State.FREE).values("unit__item")
    items = [
        item
        for item in benchmark.items.exclude(pk__in=blind).select_related("revision").order_by("position")
        if all(part.text in _PHRASES for part in item.current.content.parts)
    ]
    _add_translations(benchmark, items)
    scope = StudyScope(selection=Selection(ids=tuple(item.source_id for item in items)))
    plan = studies.StudyPlan(studies.free_name("demo-translations"), "translation", 1, scope)
    study = studies.create_study(COMMAND, benchmark, plan)
    for name, language in (("Simulated 1", "es"), ("Simulated 2", "ja")):
        simulate(study, name, _respond, language=language)
    people.invite(COMMAND, benchmark, [visitor], Role.ANNOTATOR, study, dict.fromkeys(("en", "de")))
    return study


def _add_translations(benchmark: Benchmark, items: Sequence[Item]) -> None:
    with lock_benchmark(benchmark.pk):
        GlossaryTerm.objects.create(
            benchmark=benchmark, language="de", rule=TermRule.REQUIRED, source="pitch", target="Tonhöhe"
        )
        for language in _LANGUAGES:
            waiting, news = list(_FAULTS[language]), []
            for item in items:
                sources, rows = [part.text for part in item.current.content.parts], _right_rows(item, language)
                if fault := next((fault for fault in waiting if fault.source in sources), None):
                    waiting.remove(fault)
                    rows[sources.index(fault.source)] = fault.text
                news.append(NewTranslation(item, Texts.from_rows(rows, item.current.content)))
            add_translations(COMMAND, language, news, "Model-written for the demo, with planted faults")


def _right_rows(item: Item, language: str) -> list[str]:
    return [_PHRASES[part.text][_LANGUAGES.index(language)] for part in item.current.content.parts]


def _respond(assignment: Assignment, _: int) -> Submission:
    assert assignment.translation is not None
    unit, shown = assignment.unit, assignment.translation.texts.rows(assignment.revision.content)
    right, categories = _right_rows(unit.item, unit.language), {f.text: f.category for f in _FAULTS[unit.language]}
    errors = [
        {"row": row, "start": 0, "end": len(text), "category": categories[text], "severity": "major"}
        for row, text in enumerate(shown)
        if text != right[row]
    ]
    if not errors:
        return Submission({"verdict": "accept"}, seconds=6)
    return Submission({"verdict": "edit", "rows": right, "errors": errors}, seconds=25)
