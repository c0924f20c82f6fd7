from collections.abc import Iterator, Sequence

from annotation.checks.translation.reading.folding import Span
from annotation.checks.translation.reading.rows import quoted, row_name, written_rows
from annotation.checks.translation.reading.terms import candidate_terms, in_source, in_translation
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, Term, TermRule, TextSpan, translation_check


@translation_check(
    "glossary",
    _("Does not follow the glossary"),
    _("Use the terms that the glossary requires, and remove those that it forbids."),
)
def glossary(pairing: Pairing) -> Iterator[Remark]:
    if terms := list(candidate_terms(pairing)):
        for row, _source, _text in written_rows(pairing):
            yield from _in_row(pairing, row, terms)


def _in_row(pairing: Pairing, row: int, terms: Sequence[Term]) -> Iterator[Remark]:
    name = row_name(pairing, row)
    theirs = {term: in_source(term, pairing, row) for term in terms}
    wanted = [term for term in terms if term.rule != TermRule.FORBIDDEN and theirs[term]]
    ours = {term: in_translation(term, pairing, row) for term in wanted}
    # Several terms for one source are alternatives, and the rule for "bass drum" overrides that for "bass".
    for spans in dict.fromkeys(tuple(theirs[term]) for term in wanted):
        choices = [term for term in wanted if tuple(theirs[term]) == spans]
        own = [span for span in spans if not any(_inside(span, theirs[term]) for term in wanted)]
        if own and not any(ours[term] for term in choices):
            yield Remark(_lacks(name, choices), [TextSpan(row, *span, in_source=True) for span in own])
    for term in terms:
        if term.rule == TermRule.FORBIDDEN and (theirs[term] or not term.source):
            spans_found = in_translation(term, pairing, row)
            if own := [span for span in spans_found if not any(_inside(span, each) for each in ours.values())]:
                message = f"{name} has {quoted(term.target)}, which the glossary forbids."
                yield Remark(message, [TextSpan(row, *span) for span in own])


def _inside(span: Span, longer: Sequence[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end and (start, end) != span for start, end in longer)


def _lacks(name: str, choices: Sequence[Term]) -> str:
    source = quoted(choices[0].source)
    if targets := [quoted(term.target) for term in choices if term.rule == TermRule.REQUIRED]:
        return f"{name} should translate {source} as {' or '.join(targets)}."
    return f"{name} should keep {source} as it is."
