"""What the reviewer of a translation is told as they type: findings, glossary terms, and fixes made elsewhere."""

from dataclasses import asdict, replace
from typing import Any

from annotation.checks.translation import glossary_marks, run_translation_checks
from annotation.domain.edits import with_unix_line_ends
from annotation.domain.item import Content, Texts
from annotation.kinds.translation_form import read_rows
from annotation.models import Assignment
from annotation.services.translations import translation_memory
from annotation.services.translations.translation_findings import pairings


def assist(assignment: Assignment, rows: object = None) -> dict[str, Any]:
    """Return the findings, terms and offers for the rows as typed or, without rows, for the translation as shown."""
    translation, source = assignment.translation, assignment.revision.content
    assert translation is not None
    [pairing] = pairings([(translation, source)])
    if rows is not None:
        # What the file said of the key was about the file's own wording.
        pairing = replace(pairing, texts=read_rows(rows, source, translation.texts), file_key="")
    pairing = replace(pairing, source=_as_in_a_browser(source), texts=_with_unix_line_ends(pairing.texts))
    dismissed = set(translation.findings.filter(is_dismissed=True).values_list("code", "message"))
    return {
        "findings": [
            {"id": check.id, "blocks": check.blocks_validation, "remarks": list(map(asdict, remarks))}
            for check, remarks in run_translation_checks(pairing)
            if (check.id, " ".join(remark.message for remark in remarks)) not in dismissed
        ],
        "terms": [asdict(term) | {"marks": list(map(asdict, marks))} for term, marks in glossary_marks(pairing)],
        "offers": translation_memory.offers(
            assignment.unit.item, assignment.unit.language, source, assignment.enrolment.person_id
        ),
    }


def _as_in_a_browser(source: Content) -> Content:
    """Return the source with Unix line ends. A text field counts CR LF as one character, so the marks must too."""
    return Texts.from_rows([with_unix_line_ends(part.text) for part in source.parts], source).applied_to(source)


def _with_unix_line_ends(texts: Texts) -> Texts:
    options = {name: with_unix_line_ends(text) for name, text in texts.options.items()}
    return Texts(tuple(map(with_unix_line_ends, texts.turns)), options)
