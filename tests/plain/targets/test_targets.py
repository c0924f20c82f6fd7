import io
import json
import runpy
import tracemalloc
from dataclasses import replace

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from annotation.domain.item import Media
from annotation.domain.replies.label_rule import read_label
from annotation.targets import all_targets
from annotation.targets.base import Sample, Shipment, StoredMedia
from annotation.targets.prompts import INSTRUCTION
from tests.support.media import CHANGED_CLIPS, EXACT_CLIPS, pictures_of, samples_of
from tests.support.shipments import AWKWARD, Stock, content, every_shape, unpack

TARGETS = ["parquet", "lmms-eval", "inspect"]
CLIPS = EXACT_CLIPS | {name: make for name, (make, _) in CHANGED_CLIPS.items()}


@pytest.fixture(scope="module")
def shapes():
    return every_shape()


def rows_of(files):
    if "samples.jsonl" in files:
        return {row["id"]: row for row in map(json.loads, files["samples.jsonl"].splitlines())}
    return {row["id"]: row for row in pq.read_table(io.BytesIO(files["data/test.parquet"])).to_pylist()}


def coded_sound(data):
    with av.open(io.BytesIO(data)) as source:
        return b"".join(map(bytes, source.demux(audio=0)))


def originals(shipment, sample):
    return [shipment.open(media.asset).read() for media in sample.content.all_media()]


@pytest.mark.parametrize("target", TARGETS)
def test_the_same_shipment_gives_the_same_bytes(target, shapes, tmp_path):
    assert unpack(target, shapes, tmp_path / "one") == unpack(target, shapes, tmp_path / "two")


@pytest.mark.parametrize("target", TARGETS)
def test_nothing_gives_a_withheld_key_away(target, shapes, tmp_path):
    hidden = [sample for sample in shapes.samples if sample.id == "withheld"]
    files = unpack(target, replace(shapes, samples=hidden), tmp_path)
    row = rows_of(files)["withheld"]
    assert not any(row.get(name) for name in ("target", "answer", "answer_text", "is_scored"))
    assert not any(word in str(row) + str(list(files)) for word in ("secret", "correct-dog"))
    assert b"accuracy" not in files.get("task.yaml", b"")


@pytest.mark.parametrize("target", ["lmms-eval", "inspect"])
def test_code_is_the_same_whatever_the_items_say(target, shapes, tmp_path):
    plain = replace(shapes, samples=shapes.samples[:1])
    one, other = unpack(target, shapes, tmp_path / "one"), unpack(target, plain, tmp_path / "other")
    code = [name for name in one if name.endswith((".py", ".yaml"))]
    assert len(code) >= 2
    assert all(one[name] == other[name] for name in code)
    row = rows_of(one)[f"../{AWKWARD}"]
    assert (row.get("prompt") or row["input"][0]["content"][0]["text"]).startswith(f"{AWKWARD}\nA. {AWKWARD}\nB.\n")


def test_parquet_has_each_original_in_a_column_of_its_own(shapes, tmp_path):
    rows = rows_of(unpack("parquet", shapes, tmp_path))
    for sample in shapes.samples:
        assert [rows[sample.id][name]["bytes"] for name in rows[sample.id]["media"]] == originals(shapes, sample)
    assert rows["five"]["prompt"].startswith("<turn_1_audio> Which is alike?\nA. <option_a_audio>\nB. <option_b_audio>")
    assert [rows["thirty"][name] for name in ("answer", "answer_index", "answer_text")] == ["29", 28, "n28"]
    assert (rows["2020-01-01"]["answer"], rows["single"]["tags"]["heard"]) == ("2020-01-01", "a dog")
    features = json.loads(pq.read_schema(tmp_path / "data/test.parquet").metadata[b"huggingface"])["info"]["features"]
    kinds = [features[name]["_type"] for name in ("turn_2_audio", "option_c_image", "turn_1_video")]
    assert kinds == ["Audio", "Image", "Video"]


def test_parquet_holds_one_row_group_in_memory(tmp_path):
    megabyte, held = 2**20, []

    def original(asset):
        held.append(tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes())
        return io.BytesIO(bytes(megabyte))

    samples = [Sample(str(n), str(n), "en", "", content([Media("a", "a")], "xy", 0)) for n in range(200)]
    shipment = Shipment("large", samples, {"a": StoredMedia("audio", "audio/wav", "pcm_s16le", megabyte)}, original)
    tracemalloc.start()
    try:
        unpack("parquet", shipment, tmp_path)
    finally:
        tracemalloc.stop()
    assert max(held) - held[0] < 50 * megabyte
    assert pq.ParquetFile(tmp_path / "data/test.parquet").metadata.num_rows == 200


def test_the_lmms_eval_task_names_only_what_its_helper_has(shapes, tmp_path):
    class Loader(yaml.SafeLoader):
        pass

    folder = tmp_path / "a [folder]"
    rows, helper = rows_of(unpack("lmms-eval", shapes, folder)), runpy.run_path(str(folder / "utils.py"))
    Loader.add_constructor("!function", lambda loader, node: helper[node.value.removeprefix("utils.")])
    task = yaml.load((folder / "task.yaml").read_text(), Loader)
    assert task["task"] == shapes.name
    [data_file] = task["dataset_kwargs"]["data_files"]["test"]
    assert data_file.endswith("a [[]folder]/data/test.parquet")
    for sample in shapes.samples:
        parts = [part for message in task["doc_to_messages"](rows[sample.id]) for part in message["content"]]
        assert [(folder / part["url"]).read_bytes() for part in parts if "url" in part] == originals(shapes, sample)
    five = shapes.samples[1]
    for decoded, original in zip(task["doc_to_visual"](rows["five"]), originals(shapes, five), strict=True):
        assert (decoded["sampling_rate"], decoded["array"].tolist()) == (8000, samples_of(original)[:, 0].tolist())
    assert rows["five"][task["doc_to_text"]].startswith("[audio 1] Which is alike?\nA. [audio 2]\nB. [audio 3]\n")
    assert rows["video"]["prompt"] == f"Who?\n(A) Me\n(B) You\n{INSTRUCTION}"
    scores = [task["process_results"](rows[name], ["(D)"]).get("accuracy") for name in ("five", "turns", "withheld")]
    assert scores == [1, 0, None]


def test_inspect_keeps_each_clip_behind_its_label(shapes, tmp_path):
    rows = rows_of(unpack("inspect", shapes, tmp_path))
    [message] = rows["five"]["input"]
    said = [part.get("text", "*") for part in message["content"]]
    assert "".join(said) == f"*Which is alike?\nA.*\nB.*\nC.*\nD.*\nE.*\n{INSTRUCTION}"
    clips = [(tmp_path / part["audio"]).read_bytes() for part in message["content"] if "audio" in part]
    assert clips == originals(shapes, shapes.samples[1])
    assert (len(rows["turns"]["input"]), "choices" in rows["five"]) == (2, False)
    assert "decoded 1 clip to WAV" in all_targets()["inspect"].usage(shapes)


@pytest.mark.parametrize("name", [name for name in CLIPS if name != "vp8.webm"])
def test_inspect_gets_every_clip_with_the_same_samples(name, tmp_path):
    stock, original = Stock(), CLIPS[name]()
    shipment = stock.shipment({"one": content([stock.media(name, original)], "xy", 0)})
    assert not all_targets()["inspect"].obstacle(shipment.samples[0], shipment.media)
    files = unpack("inspect", shipment, tmp_path)
    part = rows_of(files)["one"]["input"][0]["content"][0]
    given = files[part[part["type"]]]
    assert part["format"] in ("wav", "mp3", "mp4")
    assert (given == original) == (name.endswith((".wav", ".mp3", ".mp4", ".mov")) and name != "layer-2.mp3")
    if name == "vp9.webm":
        assert coded_sound(given) == coded_sound(original)
        assert abs(len(samples_of(given)) - len(samples_of(original))) < 960
    else:
        assert np.array_equal(samples_of(given), samples_of(original))
    assert part["type"] == "audio" or given == original or pictures_of(given) == pictures_of(original)


def test_a_target_says_what_it_cannot_express():
    stock = Stock()
    video = content([stock.media("v.webm", CLIPS["vp8.webm"]())], "xy", 0)
    shipment = stock.shipment({"video": video, "stray": content(["?"], "xy", stray_key="z"), "blank": content([" "])})
    reasons = {name: [all_targets()[name].obstacle(s, shipment.media) for s in shipment.samples] for name in TARGETS}
    assert reasons["parquet"] == ["", "", ""]
    assert reasons["lmms-eval"][0] == ""
    assert "(vp8, vorbis) without loss" in reasons["inspect"][0]
    assert all("none of its options" in reasons[name][1] and "neither" in reasons[name][2] for name in TARGETS[1:])


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        *(
            (reply, "B")
            for reply in ("B", " B.\n", "(B)", "**B**", "B. A dog", "B) a dog\r\nIt barks.", "（B）", "B。")
        ),
        *((reply, "B") for reply in ("The answer is B.", "A. No.\n**Answer:** (B)", "Answer: A\nFinal ANSWER:\nB")),
        ("<think>A. or C.</think> B", "B"),
        ("29. n28", "29"),
        *((reply, "") for reply in ("", "b", "A dog", "A or B", "(A) or (B)", "A. x\nB. y", "The answer is A dog.")),
        *((reply, "") for reply in ("<think>\nB", "U.S. radio", "Answer: (A), (B)", "It is not B.", "12.5 seconds")),
    ],
)
def test_the_label_rule_reads_a_label_or_nothing(reply, label):
    assert read_label(reply) == label
