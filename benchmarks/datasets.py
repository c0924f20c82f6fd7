"""Synthetic benchmarks of the sizes and shapes of real ones. The same arguments always give the same bytes."""

import io
import json
import os
import wave
from collections.abc import Iterable, Sequence
from itertools import permutations
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from PIL import Image

DISTINCT_CLIPS = 50
EXAM_ITEMS, EXAM_IMAGES = 5_667, 22_614
EXAM_TRANSLATIONS = ("de", "es", "ja", "ms", "zh")
XMODBENCH_ITEMS = 61_320

_RATE = 16_000
_QUALITIES = ["distant", "soft", "loud", "steady", "rising", "fading", "muffled", "sharp", "slow", "rapid", "deep"]
_SOURCES = ["bell", "siren", "engine", "whistle", "drum", "violin", "crowd", "river", "door", "choir", "train", "owl"]
_PLACES = ["street", "hall", "forest", "kitchen", "station", "harbour", "studio", "garden", "tunnel"]
_SOUNDS = [f"A {quality} {source}" for quality in _QUALITIES for source in _SOURCES]
_TASKS = ["sound", "music", "speech"]
_SKILLS = ["Source Inference", "Event Reasoning", "Temporal Order", "Scene Reasoning", "Counting", "Timbre", "Stress"]
_ALPHABETS = {
    "de": "abdeghiklmnorstuäöü",
    "es": "abcdegilmnoprstuáñó",
    "ja": "あいうえかきくけさしすせたちつてなにのはまみらり",
    "ms": "abdegijklmnprstu",
    "zh": "声音乐器远近高低快慢街道森林车站河流人群门钟鼓琴",
}
_SUBTASKS = [(family, f"{family}_{n}") for family in ("perception", "spatial", "speech", "temporal") for n in range(5)]


def mmau_like(folder: Path, items: int) -> Path:
    """Write a JSON array in MMAU's layout. Each item has a path of its own to one of 50 clips of 10 s."""
    random, records = Random(0), []
    names = [f"audio/q{n:06}.wav" for n in range(items)]
    _link(folder, names, [_clip(n, 10) for n in range(min(items, DISTINCT_CLIPS))])
    for n, name in enumerate(names):
        choices = random.sample(_SOUNDS, 4)
        records.append(
            {
                "id": f"q{n:06}",
                "audio_id": f"./{name}",
                "question": _question(n, random),
                "choices": choices,
                "answer": random.choice(choices),
                "dataset": random.choice(["field", "studio", "broadcast"]),
                "task": _TASKS[n % 3],
                "split": "test",
                "category": random.choice(["Reasoning", "Information Extraction"]),
                "sub-category": random.choice(_SKILLS),
                "difficulty": ["easy", "medium", "hard"][n // 3 % 3],
            }
        )
    return _write(folder / f"mmau-{items}.json", json.dumps(records, indent=1).encode())


def exam_like(folder: Path, items: int = EXAM_ITEMS) -> Path:
    """Write Earmark's format in six languages, with a distinct image on each option. A few items have three options."""
    random, records = Random(1), []
    names = [f"clips/{n:05}.wav" for n in range(items)]
    _link(folder, names, [_clip(n, 10) for n in range(min(items, DISTINCT_CLIPS))])
    short = 4 * EXAM_ITEMS - EXAM_IMAGES
    for n, name in enumerate(names):
        count = 3 if (n + 1) * short // EXAM_ITEMS > n * short // EXAM_ITEMS else 4
        question, texts = _question(n, random), random.sample(_SOUNDS, count)
        images = [f"images/{n:05}-{position}.png" for position in range(count)]
        for image in images:
            _write(folder / image, _image(image))
        records.append(
            {
                "id": f"e{n:05}",
                "language": "en",
                "tags": {"domain": _TASKS[n % 3], "skill": random.choice(_SKILLS)},
                "turns": [{"text": question, "media": [name]}],
                "options": [{"text": text, "media": [image]} for text, image in zip(texts, images, strict=True)],
                "answer": random.randrange(count),
                "translations": {
                    code: {"turns": [_foreign(question, code)], "options": [_foreign(text, code) for text in texts]}
                    for code in EXAM_TRANSLATIONS
                },
            }
        )
    return _write(folder / f"exam-{items}.jsonl", _as_lines(records))


def xmodbench_like(folder: Path, items: int = XMODBENCH_ITEMS) -> Path:
    """Write XModBench's folder tree, and return its path to import. `items` is rounded down to a multiple of six."""
    random, instances = Random(2), items // 6
    media = {
        "audio": [f"media/audio/{n:05}.wav" for n in range(max(instances, 4))],
        "vision": [f"media/images/{n:05}.png" for n in range(max(instances, 4))],
    }
    _link(folder, media["audio"], [_clip(n, 2) for n in range(DISTINCT_CLIPS)])
    _link(folder, media["vision"], [_image(str(n)) for n in range(DISTINCT_CLIPS)])

    def part(sense: str, concept: int) -> dict[str, str]:
        if sense == "text":
            return {"modality": "Text", "input": _SOUNDS[concept % len(_SOUNDS)]}
        return {"modality": "Audio" if sense == "audio" else "Image", "input": f"/data/{media[sense][concept]}"}

    for number, (family, subtask) in enumerate(_SUBTASKS):
        rows = []
        for n in range(number, instances, len(_SUBTASKS)):
            # Neighbours, so that no two options are the same file.
            first = min(n, len(media["audio"]) - 4)
            rows.append((_question(n, random), random.sample(range(first, first + 4), 4), random.randrange(4)))
        for context, offered in permutations(("audio", "vision", "text"), 2) if rows else ():
            records = [
                {
                    "question": f"{question} Match the {context} to the {offered}. Choose A, B, C, or D.",
                    "conditions": part(context, concepts[key]),
                    "options": {label: part(offered, each) for label, each in zip("ABCD", concepts, strict=True)},
                    "correct_answer": "ABCD"[key],
                }
                for question, concepts, key in rows
            ]
            path = folder / "tasks" / family / subtask / f"{subtask}_questions_{context}_{offered}.json"
            _write(path, json.dumps(records, indent=1).encode())
    return folder


def _question(number: int, random: Random) -> str:
    place, source = random.choice(_PLACES), random.choice(_SOURCES)
    return f"In recording {number}, made in a {place}, which sound follows the {source}?"


def _foreign(text: str, language: str) -> str:
    """Turn a text into nonsense in the language's script. A word is always rendered alike, and numbers stay."""
    letters, is_spaced = _ALPHABETS[language], language not in ("ja", "zh")
    words = (
        "".join(c if not c.isalpha() else letters[(ord(c) * 7 + n) % len(letters)] for n, c in enumerate(word))
        for word in text.split()
    )
    return " ".join(words) if is_spaced else "".join(w[: 3 if w[0].isalpha() else None] for w in words)


def _clip(number: int, seconds: int) -> bytes:
    time = np.arange(seconds * _RATE) / _RATE
    sound = 0.3 * np.sin(2 * np.pi * (180 + 13 * number) * time) * (0.6 + 0.4 * np.cos(time * (2 + number % 7)))
    sound += np.random.default_rng(number).uniform(-0.03, 0.03, len(time))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, _RATE, 0, "NONE", ""))
        writer.writeframes((sound * 32767).astype("<i2").tobytes())
    return file.getvalue()


def _image(seed: str) -> bytes:
    """Return a PNG of blocks in 16 colours: a few hundred bytes that no check takes for blank, tiny or alike."""
    random = Random(seed)
    blocks = Image.frombytes("P", (8, 8), bytes(value % 16 for value in random.randbytes(64)))
    blocks.putpalette(random.randbytes(48))
    file = io.BytesIO()
    blocks.resize((128, 128), Image.Resampling.NEAREST).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _link(folder: Path, names: Sequence[str], contents: Sequence[bytes]) -> None:
    """Write the contents to the first names, and make the other names hard links to those in turn."""
    for n, name in enumerate(names):
        path = folder / name
        path.unlink(missing_ok=True)
        if n < len(contents):
            _write(path, contents[n])
        else:
            os.link(folder / names[n % len(contents)], path)


def _as_lines(records: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def _write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
