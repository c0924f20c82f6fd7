"""Compare an output with the item that it names: its question, its options and its key."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from textwrap import shorten

from annotation.domain.item import Content, Option, Texts
from annotation.domain.outputs import JoinProblem, SourceOutput, offered
from annotation.domain.text import comparable, searchable
from annotation.formats.choices import Choices, KeyStyle
from annotation.formats.outputs.prompts import listed_options

_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True, slots=True)
class JoinableItem:
    """An item, with every form in which a model may have been asked it."""

    pk: int
    id: str
    language: str
    revisions: Mapping[int, Content]
    """The item's revisions by their ids, the latest first."""
    translations: Mapping[int, tuple[str, str, Texts]] = field(default_factory=dict)
    """The translations by their ids, the latest first, each with its language and its source's text hash."""
    is_numbered: bool = False
    is_removed: bool = False

    @property
    def latest(self) -> Content:
        return next(iter(self.revisions.values()))

    def forms(self) -> Iterator["AskedWording"]:
        for revision, content in self.revisions.items():
            yield AskedWording(revision, None, self.language, content)
        for revision, content in self.revisions.items():
            worded = {option.id for option in content.options if option.text.strip()}
            made_from = content.text_hash() if self.translations else ""
            for translation, (language, source, texts) in self.translations.items():
                if source == made_from and texts.options.keys() >= worded:
                    yield AskedWording(revision, translation, language, texts.applied_to(content))


@dataclass(frozen=True, slots=True)
class AskedWording:
    revision: int
    translation: int | None
    language: str
    content: Content


@dataclass(frozen=True, slots=True)
class ItemMatch:
    item: int
    form: AskedWording
    order: list[str] | None
    asked: Content
    has_other_key: bool
    lists_options: bool = False
    """The output shows which options it was offered, in a column or in its prompt."""


@dataclass(frozen=True, slots=True)
class JoinFailure:
    problem: JoinProblem
    detail: str


def match(output: SourceOutput, target: JoinableItem, option_count: int | None) -> ItemMatch | JoinFailure:
    """Find the item's latest form that fits an output. `option_count` is set if the run had fewer options."""
    forms = [form for form in target.forms() if output.language in ("", form.language)]
    if not forms:
        return JoinFailure(JoinProblem.NO_TRANSLATION, f"{target.id} has no whole translation into {output.language}.")
    # A file of translated replies may still carry the source's texts.
    views = [(form, view) for form in forms for view in (form.content, target.revisions[form.revision])]
    views = [(form, view) for form, view in views if _asks(output.question, view)]
    if not views:
        said, own = _quoted(output.question), _quoted(forms[0].content.question)
        return JoinFailure(JoinProblem.OTHER_QUESTION, f"It was asked {said}, but {target.id} asks {own}.")
    misses = []
    for form, view in views:
        shown = output.options or _options_in(output.question, view, option_count)
        order = _order(replace(output, options=shown) if shown else output, view, option_count)
        if isinstance(order, str):
            misses.append(JoinFailure(JoinProblem.OTHER_OPTIONS, f"{target.id}: {order}"))
            continue
        is_own = order == [option.id for option in view.options]
        asked = form.content if is_own else offered(form.content, order)
        agrees = has_key(output.key, asked) or has_key(output.key, offered(view, order))
        return ItemMatch(target.pk, form, None if is_own else order, asked, not agrees, bool(shown))
    return misses[0]


def answer_summary(question: str) -> str:
    """Return a question without the differences that an editor or a harness makes in passing."""
    return searchable(question.translate(_STRAIGHT)).rstrip(".")


def _asks(question: str, content: Content) -> bool:
    """Tell whether a prompt is blank or holds the item's question, perhaps among instructions and options."""
    return not question.strip() or answer_summary(content.question) in answer_summary(question)


def _options_in(prompt: str, content: Content, option_count: int | None) -> list[str]:
    """Return the item's options in the order in which a prompt lists them.

    Where it seems to list too few or too many, they are returned only if they have other letters than in the item.
    """
    if len(prompt) <= len(content.question):
        return []
    texts = [option.text for option in content.options]
    listed = listed_options(answer_summary(prompt), list(map(answer_summary, texts)))
    is_whole = len(listed) == min(option_count or len(texts), len(texts))
    is_moved = len(listed) > 1 and listed != list(range(len(listed)))
    return [texts[n] for n in listed] if is_whole or is_moved else []


def _order(output: SourceOutput, content: Content, option_count: int | None) -> list[str] | str:
    """Return the ids of the options as they were offered, or a message that says why they are not this item's."""
    own = [option.id for option in content.options]
    expected = min(option_count or len(own), len(own))
    order = _by_text(output.options, content.options) if own and output.options else None
    if order is None and own and output.options and all(option.text.strip() for option in content.options):
        return f"it was offered {_quoted(' | '.join(output.options))}, which are not the item's options."
    if own and output.options and len(output.options) != expected:
        advice = " Declare the run's number of options." if len(output.options) < expected and not option_count else ""
        return f"it was offered {len(output.options)} options, not {expected}.{advice}"
    if order is not None:
        return order if content.key in (None, *order) else "the key was not among the options that it was offered."
    if expected == len(own):
        return own
    position = Choices.read([""] * expected, "").position_of(output.key, KeyStyle.LETTER)
    if position is None or content.key is None:
        return f"the file gives neither the {expected} options that it was offered, nor the letter of their key."
    return [content.key if n == position else "" for n in range(expected)]


def _by_text(cells: Sequence[str], options: Sequence[Option]) -> list[str] | None:
    names = [option.text or "".join(media.path for media in option.media) for option in options]
    for texts in (cells, Choices.read(cells, "").texts):
        if list(texts) == names:
            return [option.id for option in options]
        left = {option.id: option_summary(name) for option, name in zip(options, names, strict=True)}
        order = []
        for text in map(option_summary, texts):
            if found := next((option for option, name in left.items() if name == text), None):
                order.append(found)
                del left[found]
        if len(order) == len(texts):
            return order
    return None


def option_summary(text: str) -> str:
    return comparable(unicodedata.normalize("NFKC", text).translate(_STRAIGHT)).rstrip(".")


def has_key(key: str, content: Content) -> bool:
    """Tell whether a file's key is the item's key. This is also true where either side has no key to compare."""
    own = content.key_option
    if not key.strip() or own is None:
        given = "" if content.has_rival_keys else content.stray_key or content.reference
        # An output may repeat one of several reference answers, or all of them as a list.
        answers = [comparable(each) for each in (given, *given.split("\n"))]
        is_listed = len(answers) > 2 and all(each in comparable(key) for each in answers[1:])
        return not key.strip() or not given or comparable(key) in answers or is_listed
    if option_summary(key) == option_summary(own.text):
        return True
    choices = Choices((), tuple(option.text for option in content.options))

    def is_own(position: int | None) -> bool:
        return position is not None and content.options[position].meaning == own.meaning

    if (said := choices.position_of(key, KeyStyle.TEXT, by_symbol=False)) is not None:
        return is_own(said)
    # "2" may be a position, or stand for the option "Two". The latter is slow to tell, and so comes last.
    styles = (KeyStyle.LETTER, KeyStyle.FROM_0, KeyStyle.FROM_1, KeyStyle.TEXT)
    return any(is_own(choices.position_of(key, style)) for style in styles)


def _quoted(text: str) -> str:
    return f"“{shorten(text, 120, placeholder='…') if ' ' in text[:100] else text[:120]}”"
