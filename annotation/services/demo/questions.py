"""The demo's questions. Each sound is made from its own answer."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from annotation.media.synthesis import Sound, hiss, in_sequence, knock, panned, tone, write_wav


@dataclass(frozen=True)
class DemoPicture:
    file: bytes
    fault: str = ""
    """The reason for which a reviewer should mark it."""
    note: str = ""
    mended: bytes = b""


@dataclass(frozen=True)
class DemoQuestion:
    skill: str
    text: str
    options: tuple[str, ...]
    truth: str
    """What the sound really says."""
    clips: tuple[Sound, ...]
    key: int | None = None
    """A wrong key to write in the file, where that fault is planted."""
    remark: str = ""
    file_fault: str = ""
    option_clips: tuple[Sound, ...] = ()
    """The options' clips, if the options are clips. Their names are then not written."""
    pictures: tuple[DemoPicture, ...] = ()


def _counting(count: int, noun: str, sound: Sound) -> DemoQuestion:
    numbers = ("Two", "Three", "Four", "Five")
    return DemoQuestion(
        "counting", f"How many {noun} do you hear?", numbers, numbers[count - 2], (in_sequence(*[sound] * count),)
    )


def _sound_questions() -> Iterator[DemoQuestion]:
    for count, noun, sound in [(3, "beeps", tone(660, 0.2)), (5, "knocks", knock()), (2, "beeps", tone(880, 0.12))]:
        yield _counting(count, noun, sound)
    yield _counting(4, "knocks", knock())

    shapes = {
        "It rises": (300, 520, 900),
        "It falls": (900, 520, 300),
        "It rises, then falls": (300, 800, 300),
        "It stays the same": (440, 440, 440),
    }
    for truth, (start, middle, end) in shapes.items():
        glide = in_sequence(tone(start, 0.9, to_hertz=middle), tone(middle, 0.9, to_hertz=end), gap=0.02)
        yield DemoQuestion("pitch", "What does the pitch do?", tuple(shapes), truth, (glide,))
    for first, second, truth in [(392, 523, "Higher"), (494, 415, "Lower")]:
        clips = (in_sequence(tone(first, 1)), in_sequence(tone(second, 1)))
        yield DemoQuestion("pitch", "How does this note compare?", ("Higher", "Lower", "The same"), truth, clips)

    sounds = {"A beep": tone(740), "A hiss": hiss(), "A knock": knock()}
    for order, place in [((0, 1, 2), "first"), ((1, 2, 0), "last"), ((2, 0, 1), "first"), ((0, 1, 2), "second")]:
        names = [list(sounds)[index] for index in order]
        truth = names[("first", "second", "last").index(place)]
        clip = in_sequence(*(sounds[name] for name in names), gap=0.45)
        yield DemoQuestion("order", f"Which sound comes {place}?", (*sounds, "None of the above"), truth, (clip,))

    places = {
        "On the left": (0, 0),
        "On the right": (1, 1),
        "Moving from left to right": (0, 1),
        "Moving from right to left": (1, 0),
    }
    for truth, (start, end) in places.items():
        clip = in_sequence(panned(in_sequence(*[hiss(0.25)] * 6, gap=0.08), start, end))
        yield DemoQuestion("left and right", "Where is the sound? Use headphones.", tuple(places), truth, (clip,))


def _clip_questions() -> Iterator[DemoQuestion]:
    notes = {"C": 262, "E": 330, "G": 392, "B": 494}
    clips = tuple(in_sequence(tone(hertz, 0.8)) for hertz in notes.values())
    for truth in ("E", "G"):
        reference = (in_sequence(*[tone(notes[truth], 0.25)] * 3, gap=0.1),)
        yield DemoQuestion(
            "pitch", "Which option is the same note as this?", tuple(notes), truth, reference, option_clips=clips
        )


def _planted_faults() -> Iterator[DemoQuestion]:
    def counting(count: int, hertz: int) -> DemoQuestion:
        return _counting(count, "tones", tone(hertz))

    yield replace(counting(4, 523), key=1)
    yield _counting(5, "tones", (tone(311) * 12).clip(-1, 1))
    yield replace(counting(2, 587), key=0, options=("Two", "Three", "Three", "Five"))
    yield replace(counting(3, 349), options=("Two", "Three", "Four", ""))
    yield replace(counting(5, 698), key=7)
    yield replace(counting(2, 440), file_fault="missing")
    yield replace(counting(3, 466), file_fault="broken")
    yield DemoQuestion(
        "order",
        "Which sound do you hear?",
        ("A beep", "A hiss", "A knock"),
        "A beep",
        (in_sequence(tone(740), hiss()),),
        remark="There is a beep and a hiss, so two options are right.",
    )


def write_benchmark(folder: Path, more: Iterable[DemoQuestion] = ()) -> tuple[Path, dict[str, DemoQuestion]]:
    questions = {
        f"demo-{number:02}": each
        for number, each in enumerate([*_sound_questions(), *_planted_faults(), *_clip_questions(), *more], 1)
    }
    lines = []
    for name, question in questions.items():
        paths = [f"clips/{name}-{number}.wav" for number in range(1, len(question.clips) + 1)]
        for path, clip in zip(paths, question.clips, strict=True):
            if question.file_fault != "missing":
                write_wav(folder / path, clip)
            if question.file_fault == "broken":
                (folder / path).write_bytes((folder / path).read_bytes()[:30])
        option_paths = [f"clips/{name}-option-{number}.wav" for number in range(len(question.option_clips))]
        for path, clip in zip(option_paths, question.option_clips, strict=True):
            write_wav(folder / path, clip)
        texts = ["Listen to this first."] * (len(paths) - 1) + [question.text]
        options: list[dict[str, object]] = [{"text": text} for text in question.options]
        for number, picture in enumerate(question.pictures):
            options[number]["media"] = [path := f"images/{name}-{number + 1}.png"]
            (folder / "images").mkdir(exist_ok=True)
            (folder / path).write_bytes(picture.file)
        record = {
            "id": name,
            "tags": {"skill": question.skill},
            "turns": [{"text": text, "media": [path]} for text, path in zip(texts, paths, strict=True)],
            "options": [{"media": [path]} for path in option_paths] if option_paths else options,
            "answer": question.options.index(question.truth) if question.key is None else question.key,
        }
        lines.append(json.dumps(record) + "\n")
    (folder / "demo.jsonl").write_text("".join(lines))
    return folder / "demo.jsonl", questions
