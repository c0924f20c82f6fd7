"""Four benchmarks of different shapes, what a model must be sent for each, and a way to run a harness on them."""

import hashlib
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from annotation.models import Benchmark
from tests.site.helpers.driving import command
from tests.support.files import earmark_record, media_paths, png_bytes, wav_bytes, write_benchmark
from tests.support.languages import ANIMAL, MUSIC, translated_record

TRANSLATED = ("de", "es", "ja", "ms", "zh")
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "WANDB_MODE": "disabled"}
INSTRUCTION = "Answer with the label of the correct option only."


def five_clips(n):
    turns = [{"text": f"Which is like clip {n}?", "media": [f"clips/reference-{n}.wav"]}]
    options = [{"media": [f"clips/{n}-{position}.wav"]} for position in range(5)]
    return earmark_record(n, turns=turns, options=options, answer=n % 2)


def dialogue(n):
    texts = ("This is the clean recording.", "This is the second.", f"Which is worse, in round {n}?")
    turns = [{"text": text, "media": [f"clips/{n}-{turn}.wav"]} for turn, text in enumerate(texts)]
    return earmark_record(n, turns=turns, answer=n % 2)


RECORDS = {
    "single-clip": [earmark_record(n, answer=n % 2) for n in range(24)],
    "five-clip": [five_clips(n) for n in range(12)],
    "multi-turn": [dialogue(n) for n in range(12)],
    "six-language": [translated_record(n, each, TRANSLATED, pictured=True) for n, each in enumerate((ANIMAL, MUSIC))],
}
# Nobody has reviewed the translations and images, so that one is no release.
WISHES = dict.fromkeys(RECORDS, ("--release=1",)) | {"six-language": ("--all", "--language=all")}


def import_all(folder):
    for name, records in RECORDS.items():
        command("import", write_benchmark(folder / name, records, seconds=0.1), "--name", name)
    Benchmark.objects.update(source_is_sound=True)
    for name in RECORDS:
        if "--release=1" in WISHES[name]:
            command("release", name)


def export(name, target, folder, *wishes):
    command("export", name, "--to", folder, "--as", target, *(wishes or WISHES[name]))
    return folder


def in_each_language(name):
    for record in RECORDS[name]:
        yield record
        for texts in record.get("translations", {}).values():
            pairs = {field: zip(record[field], texts[field], strict=True) for field in ("turns", "options")}
            yield record | {field: [part | {"text": text} for part, text in each] for field, each in pairs.items()}


def original(path):
    return png_bytes(path) if path.endswith(".png") else wav_bytes(path, 0.1)


def medium(path):
    return ["image" if path.endswith(".png") else "audio", hashlib.sha256(original(path)).hexdigest()]


def media_of(record):
    return list(map(medium, media_paths(record)))


def prompt_of(record):
    """Worked out from the source record, with each file's hash in its place."""

    def files(part):
        return "".join("<{}:{}>".format(*medium(path)) for path in part.get("media", []))

    options = [
        f"\n{label}. {option.get('text', '')}".rstrip() + files(option)
        for label, option in zip("ABCDE", record["options"], strict=False)
    ]
    return " || ".join(files(turn) + turn["text"] for turn in record["turns"]) + "".join(options) + f"\n{INSTRUCTION}"


def as_prompt(messages):
    return " || ".join("".join(v if kind == "text" else f"<{kind}:{v}>" for kind, v in parts) for parts in messages)


def readme_command(folder):
    [line] = re.findall(r"```sh\n(.*)\n```", (folder / "README.md").read_text())
    return shlex.split(line)


def drive(environment, driver, jobs, folder):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    python = Path(os.environ.get("EARMARK_HARNESSES") or cache / "earmark-harnesses", environment, "bin", "python")
    if not python.exists():
        pytest.skip(f"{python} is missing. Run scripts/install-harnesses.")
    (folder / "jobs.json").write_text(json.dumps(jobs, default=str))
    # A home of its own, so that no cache of an earlier run is used, and none is left.
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8", **OFFLINE}
    arguments = [python, Path(__file__).with_name("drivers") / driver, folder / "jobs.json", folder / "report.json"]
    done = subprocess.run(arguments, env=env, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    report = json.loads((folder / "report.json").read_text())
    assert report["connections"] == []
    return report
