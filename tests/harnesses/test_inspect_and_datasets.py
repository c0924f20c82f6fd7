"""The real Inspect and the real `datasets`, on bundles as a user gets them. The model's replies are simulated."""

import io
import re
import urllib.request
import zipfile
from collections import Counter

import pytest

from annotation.domain.replies.label_rule import read_label
from tests.harnesses import benchmarks
from tests.harnesses.benchmarks import RECORDS, as_prompt, drive, export, in_each_language, prompt_of, readme_command
from tests.site.helpers.driving import command
from tests.support.shipments import every_shape, unpack


def fetched(server, name, folder):
    token = command("token", "--benchmark", name)["token"]
    url = f"{server.url}/api/v1/benchmarks/{name}/export/?as=inspect&release=latest"
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        zipfile.ZipFile(io.BytesIO(reply.read())).extractall(folder)
    return folder


def test_inspect_gets_the_media_in_order_and_its_logs_give_the_same_scores(live_server, tmp_path):
    benchmarks.import_all(tmp_path / "sources")
    place = tmp_path / "unpacked [ü] here"
    folders = {name: export(name, "inspect", place / name) for name in RECORDS if name != "five-clip"}
    folders["five-clip"] = fetched(live_server, "five-clip", place / "five-clip")
    orders = export("single-clip", "inspect", place / "orders", "--release=1", "--orders=3")
    hidden = export("multi-turn", "inspect", place / "hidden", "--release=1", "--withhold-keys")
    unpack("inspect", shapes := every_shape(), place / "shapes")

    def recorded(folder):
        return [word.replace("mockllm/", "recording/") for word in readme_command(folder)]

    commands = [(folder, recorded(folder)) for folder in (*folders.values(), orders, hidden)]
    commands[1][1].append("--log-format=json")
    elsewhere = ["inspect", "eval", "shapes/task.py", "--model=recording/model", "--log-dir=shapes/logs"]
    logs = [folder / "logs" for folder, _ in commands] + [place / "shapes" / "logs"]
    report = drive("inspect", "drive_inspect.py", {"commands": [*commands, (place, elsewhere)], "logs": logs}, tmp_path)

    asked = [as_prompt(each["messages"]) for each in report["asked"]]
    wanted = [prompt_of(record) for name in RECORDS for record in in_each_language(name)]
    assert Counter(asked[: len(wanted)]) == Counter(wanted)
    assert len(asked) == len(wanted) + 24 * 3 + 12 + len(shapes.samples)
    assert {path.suffix for folder in logs for path in folder.iterdir()} == {".eval", ".json"}
    assert set(report["scores"][str(logs[-1])]) == {"label_match", "reference_grader"}

    results = {}
    for name, folder in folders.items():
        result = results[name] = command("outputs", name, folder / "logs", "--name=m", "--simulated")
        own = report["scores"][str(folder / "logs")]["label_match"]
        assert result["accuracy"]["value"] == pytest.approx(own)
        assert result["judges"]["label_match"]["accuracy"] == result["accuracy"]
        assert (result["outputs"], result["missing"]) == (len(list(in_each_language(name))), 0)
        assert 0 < result["correct"] < result["outputs"] - result["unreadable"] < result["outputs"]

    by_majority = command("outputs", "single-clip", orders / "logs", "--name=orders", "--simulated")["orders"]
    assert by_majority["single_order"]["value"] == pytest.approx(report["scores"][str(orders / "logs")]["label_match"])
    assert report["scores"][str(hidden / "logs")] == {}
    blind = command("outputs", "multi-turn", hidden / "logs", "--name=hidden", "--simulated")
    # The hidden split has its options in another order, so the keys' letters are read from its prompts.
    right = 0
    for prompt, each in list(zip(asked, report["asked"], strict=True))[len(wanted) + 24 * 3 :][:12]:
        number = int(re.search(r"in round (\d+)", prompt)[1])
        right += read_label(each["reply"]) == re.search(rf"([ABC])\. {('right', 'wrong')[number % 2]}", prompt)[1]
    assert (blind["correct"], blind["outputs"]) == (right, 12)


def test_datasets_loads_each_row_with_its_media_in_order(db, tmp_path):
    benchmarks.import_all(tmp_path / "sources")
    folders = [export(name, "parquet", tmp_path / "unpacked ü" / name) for name in RECORDS]
    report = drive("inspect", "drive_datasets.py", [(each, readme_command(each)[-1]) for each in folders], tmp_path)
    for name in RECORDS:
        for row, record in zip(report[name], in_each_language(name), strict=True):
            assert row["media"] == benchmarks.media_of(record)
            assert (row["question"], row["answer"]) == (record["turns"][-1]["text"], "AB"[record["answer"]])
            assert row["options"] == [option.get("text", "") for option in record["options"]]
            assert row["sizes"] == [[96, 64]] * 3 * (name == "six-language")
