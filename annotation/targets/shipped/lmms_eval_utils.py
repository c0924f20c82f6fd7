"""What task.yaml needs to read the files beside it. Written by Earmark.

lmms-eval hands a task's media to each model as it is, and its models expect different forms. Many drop a form that
they do not know without a word, and so would be scored as if they were deaf.
"""

import base64
import glob
import runpy
import tempfile
import wave
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageOps

HERE = Path(__file__).resolve().parent
# `datasets` takes each for a pattern. The rows are numbered through the files in this order.
DATA_FILES = [glob.escape(str(path)) for path in sorted((HERE / "data").glob("*.parquet"))]
_rule = runpy.run_path(str(HERE / "label_rule.py"))

_OPENAI = (
    *("openai", "openai_compatible", "openai_compatible_chat"),
    *("async_openai", "async_openai_compatible", "async_openai_compatible_chat"),
    *("litellm", "litellm_chat", "litellm_compatible"),
)
_TAKE_DATA_URLS = (*_OPENAI, "vllm")
_TAKE_DECODED = ("phi4_multimodal",)
_DROP_A_VIDEOS_SOUND = (*_TAKE_DATA_URLS, *_TAKE_DECODED, "qwen2_5_omni", "qwen3_omni", "minicpm_o")
_DROP_ALL_SOUND = ("vllm_generate", "sglang")
# lmms-eval passes the entry for its --model to the two functions below. It is the only way for them to know the model.
MODELS = {name: {"model": name} for name in (*_DROP_A_VIDEOS_SOUND, *_DROP_ALL_SOUND)}
_AUDIO_TYPES = {".mp3": "mpeg", ".m4a": "mp4"}

Doc = dict[str, Any]


def doc_to_messages(doc: Doc, lmms_eval_specific_kwargs: Doc | None = None) -> list[dict[str, Any]]:
    """Return the prompt for a chat model, with each medium in its place."""
    model = (lmms_eval_specific_kwargs or {}).get("model", "")

    def content(kind: str, value: str) -> dict[str, Any]:
        if kind == "text":
            return {"type": kind, "text": value}
        if kind == "audio" and model in _DROP_ALL_SOUND:
            raise _deaf(f"--model {model}")
        if kind == "audio" and model in _TAKE_DATA_URLS:
            return {"type": kind, "url": _data_url(Path(value))}
        return {"type": kind, "url": _decoded(kind, value) if model in _TAKE_DECODED else value}

    return [{"role": "user", "content": [content(*part) for part in _parts(each, model)]} for each in doc["messages"]]


def doc_to_visual(doc: Doc, lmms_eval_specific_kwargs: Doc | None = None) -> list[Any]:
    """Return the media for a simple model, which takes them apart from the text."""
    model = (lmms_eval_specific_kwargs or {}).get("model", "")

    def medium(kind: str, value: str) -> Any:
        if kind == "audio" and model == "vllm":
            raise _deaf("--model vllm with --force_simple")
        if kind == "audio" and model in _OPENAI:
            # It reads a path, and OpenAI takes only these two formats.
            return value if value.endswith((".wav", ".mp3")) else _as_wav(value)
        return _decoded(kind, value)

    # Most simple models read a video's sound by themselves.
    drops_sound = model if model in _TAKE_DATA_URLS else ""
    return [medium(*part) for message in doc["messages"] for part in _parts(message, drops_sound) if part[0] != "text"]


def process_results(doc: Doc, results: list[str | None]) -> dict[str, Any]:
    reply = results[0] or ""
    has_failed = _rule["is_failure"](reply)
    # The sample log keeps metrics but not the document. This lets Earmark find the row, whatever the log is called.
    metrics: dict[str, Any] = {"replies": {"bundle": doc["bundle"], "id": doc["id"], "failed": has_failed}}
    metrics["failed_requests"] = int(has_failed)
    if doc["is_scored"] and not has_failed:
        metrics["accuracy"] = float(_rule["read_label"](reply) == doc["target"])
    return metrics


def count_replies(replies: list[Doc]) -> int:
    return sum(not reply["failed"] for reply in replies)


def count_failures(failures: list[int]) -> int:
    return sum(failures)


def _parts(message: Doc, model: str) -> Iterator[tuple[str, str]]:
    """Yield each part's type with its text or path. A video's sound follows it, for a model that would drop it."""
    for part in message["parts"]:
        kind, value = part["type"], part["value"] if part["type"] == "text" else str(HERE / part["value"])
        yield kind, value
        if kind == "video" and model in MODELS and _has_sound(value):
            yield "audio", _as_wav(value)


def _deaf(how: str) -> ValueError:
    return ValueError(
        f"With {how}, lmms-eval passes no sound to the model, so the score would be that of a deaf model. "
        "Use --model vllm, or serve the model and use --model openai."
    )


def _data_url(path: Path) -> str:
    subtype = _AUDIO_TYPES.get(path.suffix, path.suffix[1:])
    return f"data:audio/{subtype};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _decoded(kind: str, path: str) -> Any:
    """Return a clip or an image as `datasets` decodes it, or a video's path."""
    if kind == "audio":
        samples, rate = _samples(path)
        return {"path": path, "array": samples.mean(axis=1), "sampling_rate": rate}
    if kind == "image":
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image).convert("RGB")
    return path


def _has_sound(path: str) -> bool:
    with Path(path).open("rb") as file, av.open(file, metadata_errors="ignore") as container:
        return bool(container.streams.audio)


def _samples(path: str) -> tuple[Any, int]:
    """Return a file's sound, with one column for each channel, and its rate."""
    with Path(path).open("rb") as file, av.open(file, metadata_errors="ignore") as container:
        to_floats, blocks = av.AudioResampler(format="flt"), []
        for frame in container.decode(audio=0):
            rate = frame.sample_rate
            blocks += [each.to_ndarray().reshape(each.samples, -1) for each in to_floats.resample(frame)]
    return np.concatenate(blocks), rate


@cache
def _as_wav(path: str) -> str:
    """Write a file's sound as 16-bit WAV, with the same rate and channels, and return the new path."""
    samples, rate = _samples(path)
    with (
        tempfile.NamedTemporaryFile(suffix=".wav", dir=_scratch().name, delete=False) as file,
        wave.open(file, "wb") as wav,
    ):
        wav.setparams((samples.shape[1], 2, rate, len(samples), "NONE", ""))
        wav.writeframes(np.clip(np.round(samples * 2**15), -(2**15), 2**15 - 1).astype(np.int16).tobytes())
    return file.name


@cache
def _scratch() -> "tempfile.TemporaryDirectory[str]":
    """Return a folder that is removed when lmms-eval ends."""
    return tempfile.TemporaryDirectory(prefix="earmark-")
