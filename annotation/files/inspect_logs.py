"""Open Inspect's logs: a .eval, which is a zip with a JSON file for each sample, or one JSON file."""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile
from annotation.files.limits import (
    MAX_DATA_BYTES,
    TOO_LONG,
    has_too_long_text,
    json_fault,
    require_few_values,
    require_within_limits,
    unpacks_to_too_much,
)
from annotation.files.text import decode_file

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# Inspect starts a new Zstandard frame after this much, and zipfile reads only the first.
MAX_SAMPLE_BYTES = 200 * 2**20
_DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)
_SMALLER = "Run Inspect with --no-log-images, which keeps media out of its log."


def read_log(path: Path, name: str, encoding: str = "") -> Iterator[dict[str, Any]]:
    """Yield a log's header, then each sample. Samples may hold their media, so they come one at a time."""
    try:
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
    except OSError as error:
        raise BadFile(str(path), f"it cannot be read ({error.strerror}). Check the path.") from error
    return _from_zip(path, name) if is_zip else _from_json(path, name, encoding)


def _from_zip(path: Path, name: str) -> Iterator[dict[str, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was written twice counts as it was last written.
            members = {member.filename: member for member in archive.infolist()}
            header = members.get("header.json") or members.get("_journal/start.json")
            if header is None:
                raise BadFile(name, "it is a zip without header.json, so it is not Inspect's log.")
            samples = [member for key, member in members.items() if key.startswith("samples/") and not member.is_dir()]
            require_within_limits(name, rows=len(samples))
            if unpacks_to_too_much(path.stat().st_size, sum(member.file_size for member in samples)):
                raise BadFile(name, f"it unpacks to too much for its size. {_SMALLER}")
            for member in [header, *samples]:
                where = f"{name}, {member.filename[:200]!r}"
                if member.file_size > MAX_SAMPLE_BYTES:
                    raise BadFile(where, f"it is over {MAX_SAMPLE_BYTES // 2**20} MB. {_SMALLER}")
                with archive.open(member) as file:
                    data = file.read(member.file_size)
                yield _with_short_reply(_parsed(data.decode(), where), where)
    except _DAMAGE as error:
        raise BadFile(name, f"it is damaged, or still being written ({str(error)[:200]!r}). Copy it again.") from error


def _from_json(path: Path, name: str, encoding: str) -> Iterator[dict[str, Any]]:
    if path.stat().st_size > MAX_DATA_BYTES:
        advice = "Make it a .eval log, with inspect log convert --to eval."
        raise BadFile(name, f"it is over {MAX_DATA_BYTES // 2**20} MB. {advice}")
    log = _parsed(decode_file(path, encoding).text, name)
    samples = log.pop("samples", None) or []
    if not isinstance(samples, list) or not all(isinstance(sample, dict) for sample in samples):
        raise BadFile(name, "its 'samples' must be a list of objects.")
    require_within_limits(name, rows=len(samples))
    yield log
    yield from (_with_short_reply(sample, f"{name}, sample {number}") for number, sample in enumerate(samples, 1))


def _with_short_reply(sample: dict[str, Any], where: str) -> dict[str, Any]:
    if has_too_long_text(sample.get("output")):
        raise BadFile(where, TOO_LONG)
    return sample


def _parsed(text: str, where: str) -> dict[str, Any]:
    require_few_values(text, where)
    try:
        value = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise BadFile(where, f"it is not JSON ({str(error)[:200]}). Is it the whole log?") from error
    except ValueError as error:
        raise BadFile(where, json_fault(error)) from error
    if not isinstance(value, dict):
        raise BadFile(where, "it is no JSON object, so it is not Inspect's log.")
    return value
