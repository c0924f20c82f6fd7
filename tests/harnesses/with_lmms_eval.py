"""The real lmms-eval. It needs torch, so scripts/check-lmms-eval runs this, and the suite does not."""

import base64
import hashlib
import io
import json
from collections import Counter
from pathlib import Path

import pytest
from PIL import Image

from tests.harnesses import benchmarks
from tests.harnesses.benchmarks import RECORDS, as_prompt, drive, export, in_each_language, prompt_of, readme_command
from tests.harnesses.mock_endpoint import mock_endpoint
from tests.site.helpers.driving import command
from tests.support.files import earmark_record, media_paths, write_benchmark
from tests.support.media import clip, samples_of


def decoded(path):
    data = benchmarks.original(path)
    return hashlib.sha256(Image.open(io.BytesIO(data)).tobytes() if path.endswith(".png") else data[44:]).hexdigest()


def test_lmms_eval_gets_the_media_in_order_and_its_logs_give_the_same_scores(db, tmp_path):
    benchmarks.import_all(tmp_path / "sources")
    place = tmp_path / "unpacked [ü] here"
    folders = {name: export(name, "lmms-eval", place / name) for name in RECORDS if name != "single-clip"}
    # This one's rows are numbered through two files.
    command("split", "single-clip", "test=0.5", "dev=0.5")
    both = ("--only=split=test", "--only=split=dev")
    folders = {"single-clip": export("single-clip", "lmms-eval", place / "single-clip", *both), **folders}
    commands = [(folder, readme_command(folder)) for folder in folders.values()]
    tasks = {name: words[words.index("--tasks") + 1] for name, (_, words) in zip(RECORDS, commands, strict=True)}
    together = ["lmms-eval", "--include_path", place, "--tasks", ",".join(tasks.values()), "--log_samples"]
    commands += [(tmp_path, [*together, "--model", model, "--output_path", model]) for model in ("chat", "simple")]
    report = drive("lmms-eval", "drive_lmms_eval.py", commands, tmp_path)

    records = [record for name in RECORDS for record in in_each_language(name)]
    sent = {
        model: [each["messages"] for each in report["asked"] if each["model"] == model] for model in ("chat", "simple")
    }
    assert Counter(map(as_prompt, sent["chat"])) == Counter(map(prompt_of, records))
    arrived = Counter(tuple(value for kind, value in parts if kind != "text") for [parts] in sent["simple"])
    assert arrived == Counter(tuple(map(decoded, media_paths(record))) for record in records)

    for name, task in tasks.items():
        for model, logs in {
            "dummy": folders[name] / "logs",
            "chat": tmp_path / "chat",
            "simple": tmp_path / "simple",
        }.items():
            # lmms-eval can fail with exit status 0, and then writes neither file.
            [totals], [samples] = logs.rglob("*_results.json"), logs.rglob(f"*_samples_{task}.jsonl")
            own = json.loads(totals.read_text())["results"][task]
            result = command("outputs", name, logs if model == "dummy" else samples, f"--name={model}", "--simulated")
            print(f"{name}, {model}: lmms-eval {own['accuracy,none']:.4f}, Earmark {result['accuracy']['value']:.4f}")
            assert result["accuracy"]["value"] == pytest.approx(own["accuracy,none"])
            assert result["judges"]["lmms-eval accuracy"]["accuracy"] == result["accuracy"]
            assert result["outputs"] == own["replies,none"] == len(list(in_each_language(name)))


def as_received(part):
    """What a server can get from a part of a request: a text, or a file's bytes."""
    kind = part["type"]
    if kind == "text":
        return "text", part["text"]
    if kind == "input_audio":
        return "audio", base64.b64decode(part[kind]["data"])
    url = part[kind]["url"]
    if kind == "video_url":
        return "video", Path(url.removeprefix("file://")).read_bytes()
    assert url.startswith(f"data:{kind.removesuffix('_url')}/"), f"A server cannot read {url}"
    return kind.removesuffix("_url"), base64.b64decode(url.partition(";base64,")[2])


def media_in(request):
    parts = (as_received(part) for message in request["messages"] for part in message["content"])
    return [(kind, value) for kind, value in parts if kind != "text"]


def fingerprint(kind, data):
    """lmms-eval encodes an image anew, so its pixels are compared."""
    return kind, hashlib.sha256(
        Image.open(io.BytesIO(data)).convert("RGB").tobytes() if kind == "image" else data
    ).digest()


def simulated_reply(request):
    if request["model"] == "failing":
        asked = json.dumps(request["messages"])
        return 400 if "Question 1" in asked else None if "Question 2?" in asked else "<THINK>B?</THINK>A"
    return "A"


def test_endpoints_get_every_clip_and_failed_requests_are_missing(db, tmp_path):
    benchmarks.import_all(tmp_path / "sources")
    video, flac = clip("mp4", "aac", video="libx264"), clip("flac", "flac")
    for name, file, data in [("video", "v.mp4", video), ("flac", "a.flac", flac)]:
        record = earmark_record(0, turns=[{"text": "Who?", "media": [file]}])
        path = write_benchmark(tmp_path / "sources" / name, [record], media=False)
        path.with_name(file).write_bytes(data)
        command("import", path, "--name", name)
    folders = {name: export(name, "lmms-eval", tmp_path / "bundles" / name) for name in RECORDS}
    folders |= {name: export(name, "lmms-eval", tmp_path / "bundles" / name, "--all") for name in ("video", "flac")}
    tasks = {name: (words := readme_command(folder))[words.index("--tasks") + 1] for name, folder in folders.items()}

    with mock_endpoint(simulated_reply) as (port, requests):

        def run(label, model, names, arguments="", *options):
            settings = f"model={label},base_url=http://127.0.0.1:{port}/v1,api_key=none,max_retries=1{arguments}"
            where = ["--include_path", tmp_path / "bundles", "--tasks", ",".join(tasks[name] for name in names)]
            logs = ["--log_samples", "--output_path", label]
            return tmp_path, ["lmms-eval", *where, "--model", model, "--model_args", settings, *logs, *options]

        commands = [
            run("chat", "openai", RECORDS),
            run("async", "async_openai_compatible", RECORDS),
            run("engine", "vllm", RECORDS, ",disable_log_stats=True"),
            run("simple", "openai", RECORDS, "", "--force_simple"),
            run("video", "openai", ["video"], ",pass_video_url=True"),
            run("flac", "openai", ["flac"]),
            run("simple-flac", "openai", ["flac"], "", "--force_simple"),
            run("failing", "openai", ["single-clip"]),
        ]
        drive("lmms-eval", "drive_lmms_eval_endpoints.py", {"port": port, "commands": commands}, tmp_path)

    def sent(label):
        return [media_in(request) for request in requests if request["model"] == label]

    records = [record for name in RECORDS for record in in_each_language(name)]
    files = [[(benchmarks.medium(path)[0], benchmarks.original(path)) for path in media_paths(r)] for r in records]
    wanted = Counter(tuple(fingerprint(*file) for file in each) for each in files)
    for label in ("chat", "async", "engine", "simple"):
        assert Counter(tuple(fingerprint(*file) for file in each) for each in sent(label)) == wanted, label
    assert min(request["max_tokens"] for request in requests) >= 4096
    assert sent("flac") == [[("audio", flac)]]
    [[(_, converted)]], [[picture, (_, soundtrack)]] = sent("simple-flac"), sent("video")
    assert picture == ("video", video)
    for received, original in [(converted, flac), (soundtrack, video)]:
        assert received.startswith(b"RIFF")
        assert samples_of(received) == pytest.approx(samples_of(original), abs=2**-15)

    # The requests for questions 1 and 10 to 19 fail, and question 2 gets a reply with no text.
    [totals] = (tmp_path / "failing").rglob("*_results.json")
    own = json.loads(totals.read_text())["results"][tasks["single-clip"]]
    result = command("outputs", "single-clip", tmp_path / "failing", "--name=failing", "--simulated")
    assert (own["failed_requests,none"], own["replies,none"]) == (11, 13)
    assert (result["missing"], result["problems"], result["outputs"]) == (11, {"failed": 11}, 13)
    assert result["accuracy"]["value"] == own["accuracy,none"] == pytest.approx(6 / 13)
    assert list(result["judges"]) == ["lmms-eval accuracy"]
