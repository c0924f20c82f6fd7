"""What probing clips and drawing their waveforms costs, beside hashing and decoding them.

Run alone with `python -m benchmarks.media_work [CLIPS]`.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

SECONDS = 10
# By name: the suffix, codec, sample rate and layout.
FORMS = {
    "wav_44k": (".wav", "pcm_s16le", 44_100, "stereo"),
    "wav_16k": (".wav", "pcm_s16le", 16_000, "mono"),
    "flac": (".flac", "flac", 44_100, "stereo"),
    "mp3": (".mp3", "libmp3lame", 44_100, "stereo"),
}


def measure(folder: Path, clips: int) -> dict[str, float]:
    """For each form, and in processor time for a clip:

    - `baseline_ms`: SHA-256, and PyAV's decoding with its default options, in this process
    - `probe_ms`: an import of new clips, less the same import once they are known. So it includes storing them,
      starting the decoders and writing playback copies
    - `ratio`: the second over the first
    - `cores`: that processor time over its time on the clock
    """
    folder.mkdir(parents=True, exist_ok=True)
    figures = {}
    for form in FORMS:
        with tempfile.TemporaryDirectory(dir=folder) as own:
            figures |= {f"{form}_{name}": value for name, value in _measure_form(Path(own), form, clips).items()}
    return figures


def _measure_form(folder: Path, form: str, clips: int) -> dict[str, float]:
    paths = _write_clips(folder, form, clips)
    records = (
        {"id": path.stem, "turns": [{"text": "What is it?", "media": [path.name]}], "options": [], "reference": "Tone"}
        for path in paths
    )
    data = folder / "clips.jsonl"
    data.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    _earmark(folder, "jobs")
    new_cpu, new_clock = _earmark(folder, "import", str(data), "--name=new")
    known_cpu, known_clock = _earmark(folder, "import", str(data), "--name=known")
    started = time.process_time()
    for path in paths:
        hashlib.sha256(path.read_bytes()).digest()
        with av.open(path) as container:
            for _ in container.decode(audio=0):
                pass
    baseline, probe = time.process_time() - started, new_cpu - known_cpu
    return {
        "baseline_ms": 1000 * baseline / clips,
        "probe_ms": 1000 * probe / clips,
        "ratio": probe / baseline,
        "cores": probe / (new_clock - known_clock),
    }


def _write_clips(folder: Path, form: str, clips: int) -> list[Path]:
    """A noisy tone. Encoding is slow, so each clip has the same packets, and only its title is its own."""
    suffix, codec, rate, layout = FORMS[form]
    count = SECONDS * rate * av.AudioLayout(layout).nb_channels
    samples = 8000 * np.sin(np.arange(count) * 0.03) + np.random.default_rng(0).normal(0, 500, count)
    frame = av.AudioFrame.from_ndarray(samples.astype("<i2")[None], format="s16", layout=layout)
    frame.sample_rate = rate
    model = folder / f"model{suffix}"
    with av.open(model, "w") as container:
        container.metadata["title"] = "clip 00000000"
        stream = container.add_stream(codec, rate=rate, layout=layout)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    data, paths = model.read_bytes(), [folder / f"{number}{suffix}" for number in range(clips)]
    for number, path in enumerate(paths):
        path.write_bytes(data.replace(b"clip 00000000", b"clip %08d" % number))
    return paths


def _earmark(folder: Path, *arguments: str) -> tuple[float, float]:
    """The seconds that a command and its children took, of processor time and on the clock."""
    own = ("EARMARK_", "DATABASE_URL", "REDIS_URL")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    environment["EARMARK_HOME"] = str(folder / "home")
    before = os.times()
    command = [sys.executable, "-m", "review_app", *arguments, "--json"]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    after = os.times()
    if {"missing-media", "broken-media"} & json.loads(done.stdout).get("findings", {}).keys():
        raise RuntimeError(f"Not every clip was decoded: {done.stdout!r}")
    return sum(after[2:4]) - sum(before[2:4]), after.elapsed - before.elapsed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
        for figure, measured in measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1000).items():
            print(f"{figure:<20} {measured:8.2f}")
