"""The items that a file of outputs may answer, indexed by all that can name one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from annotation.formats.headings import words_in
from annotation.formats.outputs.matching import JoinableItem, answer_summary, option_summary
from annotation.formats.outputs.prompts import QuestionIndex

_SUFFIX = re.compile(r"\.(?=\d?[a-z])[a-z0-9]{2,4}$")
_LONGEST_SEARCHED = 2000


class Pool:
    """The items of one part of a benchmark, or of all of it."""

    def __init__(self, targets: Sequence[JoinableItem]) -> None:
        self.targets = targets
        self.rows = [target for target in targets if not target.is_removed]

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the benchmark's file has no ids, so that Earmark numbered its items."""
        return all(target.is_numbered for target in self.targets)

    @cached_property
    def by_id(self) -> dict[str, list[JoinableItem]]:
        """The items by their whole id, or else by what follows the part's name in it."""
        tails = defaultdict(list)
        for target in self.targets:
            if tail := target.id.partition("/")[2]:
                tails[tail].append(target)
        return {**tails, **{target.id.strip(): [target] for target in self.targets}}

    @cached_property
    def by_question(self) -> dict[str, list[JoinableItem]]:
        found = defaultdict(list)
        for target in self.rows:
            for question in {answer_summary(form.content.question) for form in target.forms()}:
                found[question].append(target)
        return found

    def asked_in(self, prompt: str) -> list[JoinableItem]:
        """Return the items whose question is this prompt, or else stands in it among instructions and options."""
        said = answer_summary(prompt)
        questions = [said] if said in self.by_question else self._question_index.inside(said)
        if len(questions) == 1:
            return self.by_question[questions[0]]
        return list({each.pk: each for question in questions for each in self.by_question[question]}.values())

    @cached_property
    def _question_index(self) -> QuestionIndex:
        return QuestionIndex(self.by_question)

    @cached_property
    def option_texts(self) -> set[str]:
        return {option_summary(option.text) for target in self.rows for option in target.latest.options}

    def with_clip(self, path: str) -> dict[int, JoinableItem]:
        """Return the items that have a file of this name. Its folders tell files of one name apart."""
        parts = _parts(path)
        ends = takewhile(self._by_clip.__contains__, (parts[:length] for length in range(1, len(parts) + 1)))
        return self._by_clip[longest] if (longest := max(ends, key=len, default=())) else {}

    def mentioned_in(self, text: str) -> set[int]:
        """Return the items whose id or clip's name is somewhere in a text, in any letter case: "run-Q7" has q7."""
        words = tuple(words_in(text[:_LONGEST_SEARCHED]))
        return {
            pk
            for length, names in self._by_words.items()
            for start in range(len(words) - length + 1)
            for pk in names.get(words[start : start + length], ())
        }

    @cached_property
    def _by_words(self) -> dict[int, dict[tuple[str, ...], list[int]]]:
        """The items by the words of their ids and clips' names, grouped by how many words those are."""
        found: dict[int, dict[tuple[str, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
        for target in self.rows:
            clips = (re.split(r"[/\\]", media.path)[-1] for media in target.latest.all_media())
            for name in {target.id, *clips}:
                # A number or a single letter may be in a text by chance.
                if len(name) > 1 and not name.isdecimal() and (words := tuple(words_in(name))):
                    found[len(words)][words].append(target.pk)
        return found

    @cached_property
    def _by_clip(self) -> dict[tuple[str, ...], dict[int, JoinableItem]]:
        found: dict[tuple[str, ...], dict[int, JoinableItem]] = defaultdict(dict)
        for target in self.rows:
            media = [each for content in target.revisions.values() for each in content.all_media()]
            # A bundle names its files by their hashes.
            for parts in {_parts(name) for each in media for name in (each.path, each.asset) if name}:
                for length in range(1, len(parts) + 1):
                    found[parts[:length]][target.pk] = target
        return dict(found)


def has_suffix(path: str) -> bool:
    return bool(_SUFFIX.search(path[-5:].casefold()))


def _parts(path: str) -> tuple[str, ...]:
    """Return a file's name and then its nearest folders. The suffix is left out, since a harness may convert clips."""
    return tuple(re.split(r"[/\\]+", _SUFFIX.sub("", path.strip()[-300:].casefold())))[:-5:-1]
