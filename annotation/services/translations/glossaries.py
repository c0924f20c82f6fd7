"""Each language's glossary. Whatever changes it checks again the translations that it may concern."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path

from django.db.models import QuerySet

from annotation.checks.translation.reading.terms import terms_among
from annotation.domain.errors import Refusal
from annotation.domain.text import searchable
from annotation.domain.translations import Term, TermRule
from annotation.files.text import clean_encoding
from annotation.formats.glossaries import read_glossary
from annotation.formats.reading import ReadChoices
from annotation.models import Benchmark, GlossaryTerm, Role, Translation
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.columns import among
from annotation.services.db.locks import lock_benchmark
from annotation.services.translations.translation_findings import recheck
from annotation.services.translations.translation_uploads import target_language

MAX_TERMS = 5000
_concerned: ContextVar[list[Term] | None] = ContextVar("concerned", default=None)


def terms_of(actor: Actor, benchmark: Benchmark, language: str) -> QuerySet[GlossaryTerm]:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    return benchmark.glossary.filter(language=target_language(benchmark, language)).order_by("source", "target", "pk")


@contextmanager
def changing(benchmark: Benchmark, language: str) -> Iterator[list[Term]]:
    """Open one transaction, even if nested. After it, check translations against the terms put in the list."""
    if (outer := _concerned.get()) is not None:
        yield outer
        return
    terms: list[Term] = []
    token = _concerned.set(terms)
    try:
        with lock_benchmark(benchmark.pk):
            yield terms
    finally:
        _concerned.reset(token)
    _recheck(benchmark, language, terms)


def add_terms(
    actor: Actor, benchmark: Benchmark, language: str, terms: Sequence[Term], *, replace: bool = False
) -> int:
    """Add terms to a glossary, and return how many were new. An existing term takes the new note, if there is one."""
    require_role(actor, benchmark.pk, Role.OWNER)
    language = target_language(benchmark, language)
    with changing(benchmark, language) as concerned:
        held = {_identity(row.term): row for row in benchmark.glossary.filter(language=language)}
        given = {_identity(term): term for term in terms}
        gone = [held.pop(identity) for identity in held.keys() - given.keys()] if replace else []
        _require_sense({identity: row.term for identity, row in held.items()} | given)
        noted = [each for each, term in given.items() if each in held and term.note not in ("", held[each].note)]
        for identity in noted:
            GlossaryTerm.objects.filter(pk=held[identity].pk).update(note=given[identity].note)
        GlossaryTerm.objects.filter(pk__in=among(row.pk for row in gone)).delete()
        new = [term for identity, term in given.items() if identity not in held]
        owner = {"benchmark": benchmark, "language": language, **actor.signature(benchmark.pk)}
        GlossaryTerm.objects.bulk_create([GlossaryTerm(**owner, **asdict(term)) for term in new], batch_size=500)
        # Not the new ones alone, so that giving them again finishes a check that was cut short.
        concerned += [*terms, *(row.term for row in gone)]
        _record(actor, benchmark, language, added=len(new), changed=len(noted), removed=len(gone))
    return len(new)


def _record(actor: Actor, benchmark: Benchmark, language: str, **counts: int) -> None:
    if done := ", ".join(f"{count:,} {verb}" for verb, count in counts.items() if count):
        log.record(actor, log.Action.EDIT, benchmark, f"The glossary for {language}: {done}")


def add_table(
    actor: Actor, benchmark: Benchmark, language: str, path: Path, *, replace: bool, encoding: str = "", sheet: str = ""
) -> tuple[int, tuple[str, ...]]:
    """Add the terms of a file. Return how many were new, and what was assumed in reading the file."""
    require_role(actor, benchmark.pk, Role.OWNER)
    language = target_language(benchmark, language)
    choices = ReadChoices(encoding=clean_encoding(encoding), sheet=sheet)
    with tempfile.TemporaryDirectory(prefix="earmark-") as scratch:
        terms, notes = read_glossary(path, path.name, Path(scratch), benchmark.language, language, choices)
    return add_terms(actor, benchmark, language, terms, replace=replace), notes


def remove_terms(actor: Actor, benchmark: Benchmark, language: str, ids: Sequence[int]) -> int:
    require_role(actor, benchmark.pk, Role.OWNER)
    with changing(benchmark, target_language(benchmark, language)) as concerned:
        rows = terms_of(actor, benchmark, language).filter(pk__in=ids)
        terms = [row.term for row in rows]
        rows.delete()
        concerned += terms
        _record(actor, benchmark, target_language(benchmark, language), removed=len(terms))
    return len(terms)


def ids_of(actor: Actor, benchmark: Benchmark, language: str, text: str) -> list[int]:
    """Return the ids of the terms that have this text on either side."""
    rows = terms_of(actor, benchmark, language)
    ids = [row.pk for row in rows if searchable(text) in filter(None, map(searchable, (row.source, row.target)))]
    if not ids:
        raise Refusal(f"The glossary has no term {text!r}. Nothing was changed.")
    return ids


def _identity(term: Term) -> Term:
    return Term(term.rule, searchable(term.source), searchable(term.target))


def _require_sense(terms: dict[Term, Term]) -> None:
    if len(terms) > MAX_TERMS:
        raise Refusal(f"A glossary can have at most {MAX_TERMS:,} terms.")
    for identity, term in terms.items():
        wanted = identity.target or identity.source
        bans = (Term(TermRule.FORBIDDEN, source, wanted) for source in ("", identity.source))
        if term.rule != TermRule.FORBIDDEN and any(ban in terms for ban in bans):
            raise Refusal(
                f"“{term.target or term.source}” would be both required and forbidden "
                f"for “{term.source}”. Remove one rule."
            )


def _recheck(benchmark: Benchmark, language: str, terms: Sequence[Term]) -> None:
    if not terms:
        return
    fresh = Translation.objects.fresh().filter(item__benchmark=benchmark, language=language)
    concerned = [
        pk
        for pk, source, turns, options in fresh.values_list("pk", "item__search_text", "turns", "options")
        if any(terms_among(terms, [source, *turns, *options.values()]))
    ]
    recheck(benchmark, concerned)
