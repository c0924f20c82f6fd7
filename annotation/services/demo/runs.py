"""Simulated models, and a simulated judge that is too kind to one of them."""

from collections.abc import Iterator, Mapping
from random import Random

from annotation.domain.outputs import Judgement, SourceOutput
from annotation.domain.text import letter
from annotation.models import Benchmark, Run
from annotation.services.accounts.access import COMMAND
from annotation.services.demo.questions import DemoQuestion
from annotation.services.runs.runs import RunPlan, add_outputs

LENIENT, STRICT = "Lenient judge (simulated)", "Strict judge (simulated)"
_SENTENCES = ("The answer is {}.", "I would say **{}**.", "I listened twice. My choice is {}.")
_HEDGES = ("It is either {} or {}.", "{} or {}. It is hard to say.")


def add_runs(benchmark: Benchmark, questions: Mapping[str, DemoQuestion]) -> Run:
    """Add the simulated runs, and return the one that has judges."""

    def add(name: str, outputs: Iterator[SourceOutput], **protocol: str) -> Run:
        return add_outputs(COMMAND, benchmark, RunPlan(name, is_simulated=True, **protocol), list(outputs)).run

    add("Keen", _terse(questions, 1, skill=0.85))
    add("Fond of A", _terse(questions, 2, skill=0.5, fallback=0))
    add("Keen, deaf", _terse(questions, 3, skill=0), inputs="none", model="Keen")
    return add("Wordy", _wordy(questions, 4))


def _heard(question: DemoQuestion, random: Random, skill: float) -> int:
    """Pick a simulated model's option. It follows the sound and not the key, which is how a wrong key shows."""
    is_plain = skill and question.key is not None
    if random.random() < skill or is_plain:
        return question.options.index(question.truth)
    return random.randrange(len(question.options))


def _terse(
    questions: Mapping[str, DemoQuestion], seed: int, skill: float, fallback: int | None = None
) -> Iterator[SourceOutput]:
    random = Random(seed)
    for name, question in questions.items():
        choice = _heard(question, random, skill)
        if fallback is not None and question.options[choice] != question.truth:
            choice = fallback
        yield SourceOutput(letter(choice), id=name)


def _wordy(questions: Mapping[str, DemoQuestion], seed: int) -> Iterator[SourceOutput]:
    random = Random(seed)
    for number, (name, question) in enumerate(questions.items(), 1):
        key = question.options.index(question.truth) if question.key is None else question.key
        named = [_heard(question, random, 0.6)]
        if question.key is None and number % 4 == 0:
            named = sorted([key, (key + 1) % len(question.options)])
        words = [f"Audio {n + 1}" if question.option_clips else f"({letter(n)}) {question.options[n]}" for n in named]
        reply: str | None = random.choice(_HEDGES if len(named) > 1 else _SENTENCES).format(*map(str.strip, words))
        if number in (7, 14):
            named, reply = [], "I am sorry, I cannot hear any audio." if number == 7 else None
        yield SourceOutput(reply, id=name, verdicts={LENIENT: _lenient(named, key), STRICT: _strict(named, key)})


def _lenient(named: list[int], key: int) -> Judgement:
    """Judge a reply as correct if it mentions the key. The flaw is that this passes a hedge."""
    if key in named:
        return Judgement(True, f"(Simulated) The reply mentions {letter(key)}, which is the key, so it is correct.")
    return Judgement(False, f"(Simulated) The key is {letter(key)}, and the reply does not mention it.")


def _strict(named: list[int], key: int) -> Judgement:
    if len(named) != 1:
        return Judgement(False, "(Simulated) The reply does not settle on one option.")
    return Judgement(named == [key], f"(Simulated) The reply chooses {letter(named[0])}, and the key is {letter(key)}.")
