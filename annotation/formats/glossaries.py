"""Read a glossary from a table with the columns rule, source, target and note."""

from pathlib import Path

from annotation.domain.errors import BadFile, Refusal
from annotation.domain.languages import clean_language
from annotation.domain.text import require_storable, tidy
from annotation.domain.translations import Term, TermRule
from annotation.formats import headings
from annotation.formats.mapping import columns_of
from annotation.formats.reading import ReadChoices, open_file
from annotation.formats.values import text_or_blank

MAX_TERM_LENGTH = 200
MAX_NOTE_LENGTH = 1000
_RULES = {"": TermRule.REQUIRED, "keepasis": TermRule.KEEP, "donottranslate": TermRule.KEEP} | {r: r for r in TermRule}


def clean_term(rule: str, source: str, target: str, note: str = "") -> Term:
    if headings.plain(rule) not in _RULES:
        raise Refusal(f"There is no rule {rule[:40]!r}. Choose from: {', '.join(TermRule)}.", field="rule")
    chosen = _RULES[headings.plain(rule)]
    given = {"source": source, "target": target, "note": note}
    source, target, note = (tidy(require_storable(text, f"The {name}", name)) for name, text in given.items())
    for name, text in given.items():
        if len(text) > (most := MAX_NOTE_LENGTH if name == "note" else MAX_TERM_LENGTH):
            raise Refusal(f"The {name} can have at most {most:,} characters.", field=name)
    if chosen != TermRule.FORBIDDEN and not source:
        raise Refusal("Give the term in the source language.", field="source")
    if chosen != TermRule.KEEP and not target:
        raise Refusal(f"Give the translation that is {chosen}.", field="target")
    if chosen == TermRule.KEEP and target not in ("", source):
        raise Refusal(
            "A term that is kept has no translation. Remove the translation, or choose the rule “required”.",
            field="target",
        )
    return Term(chosen, source, "" if chosen == TermRule.KEEP else target, note)


def read_glossary(
    path: Path, name: str, scratch: Path, source_language: str, language: str, choices: ReadChoices
) -> tuple[list[Term], tuple[str, ...]]:
    """Return a glossary's terms, and notes on what was assumed. Rows that name another language are passed over."""
    file = open_file(path, name, scratch, choices)
    columns = {headings.plain(column): column for column in columns_of([record.value for record in file.records])}
    spellings = {
        "rule": ("rule", "type"),
        "source": ("source", "term", source_language),
        "target": ("target", "translation", language),
        "note": ("note", "notes", "comment"),
        "language": ("language",),
    }
    found = {
        field: next((columns[plain] for each in names if (plain := headings.plain(each)) in columns), "")
        for field, names in spellings.items()
    }
    if not (found["source"] and found["target"]) and not (found["rule"] and (found["source"] or found["target"])):
        listed = ", ".join(list(columns.values())[:40])
        raise BadFile(name, f"it needs the columns source and target, and may have rule and note. It has: {listed}.")
    terms = []
    for record in file.records:
        try:
            cells = {field: text_or_blank(record.value.get(c), repr(c)) if c else "" for field, c in found.items()}
            if not cells["language"].strip() or clean_language(cells["language"]) == language:
                terms.append(clean_term(cells["rule"], cells["source"], cells["target"], cells["note"]))
        except Refusal as refusal:
            raise BadFile(name, str(refusal), line=record.line, unit=file.unit) from refusal
    if not terms:
        raise BadFile(name, f"it has no terms for {language}.")
    return terms, file.notes
