"""The helper in an lmms-eval bundle, called as lmms-eval calls it. tests/harnesses has the real lmms-eval."""

import base64
import io
import runpy
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support.media import samples_of
from tests.support.shipments import every_shape, unpack


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    shipment, folder = every_shape(), tmp_path_factory.mktemp("bundle")
    files = unpack("lmms-eval", shipment, folder)
    rows = {row["id"]: row for row in pq.read_table(io.BytesIO(files["data/test.parquet"])).to_pylist()}
    originals = {s.id: [shipment.open(m.asset).read() for m in s.content.all_media()] for s in shipment.samples}
    assert b"\nlmms_eval_specific_kwargs: !function utils.MODELS\n" in files["task.yaml"]
    assert b"max_new_tokens: 4096" in files["task.yaml"]
    return runpy.run_path(str(folder / "utils.py")), rows, originals


def given(bundle, function, model, row):
    helper, rows, _ = bundle
    # For a model that has no entry, lmms-eval passes the whole table.
    return helper[function](rows[row], helper["MODELS"].get(model, helper["MODELS"]))


def media(bundle, model, row):
    messages = given(bundle, "doc_to_messages", model, row)
    return [part["url"] for message in messages for part in message["content"] if "url" in part]


@pytest.mark.parametrize("model", ["openai", "openai_compatible", "async_openai", "litellm", "vllm"])
def test_an_endpoint_gets_each_clip_inside_the_request(bundle, model):
    for row, kind, clips in [("five", "wav", 6), ("arabic", "flac", 1)]:
        wanted = [f"data:audio/{kind};base64,{base64.b64encode(data).decode()}" for data in bundle[2][row][:clips]]
        assert media(bundle, model, row)[:clips] == wanted


@pytest.mark.parametrize("model", ["gemini", "qwen2_5_omni", "a plug-in"])
def test_a_model_that_opens_files_gets_the_originals_paths(bundle, model):
    assert [Path(path).read_bytes() for path in media(bundle, model, "five")] == bundle[2]["five"]


def test_a_videos_sound_follows_it_for_a_model_that_takes_only_its_frames(bundle):
    [video] = bundle[2]["video"]
    picture, sound = media(bundle, "qwen2_5_omni", "video")
    assert (Path(picture).read_bytes(), media(bundle, "gemini", "video")) == (video, [picture])
    assert samples_of(Path(sound).read_bytes()) == pytest.approx(samples_of(video), abs=2**-15)


def test_the_simple_openai_model_gets_wav_files_and_phi4_gets_samples(bundle):
    assert Path(given(bundle, "doc_to_visual", "openai", "arabic")[0]).read_bytes().startswith(b"RIFF")
    [decoded] = media(bundle, "phi4_multimodal", "single")
    assert decoded["array"].tolist() == samples_of(bundle[2]["single"][0])[:, 0].tolist()


@pytest.mark.parametrize(
    ("function", "model"),
    [("doc_to_messages", "sglang"), ("doc_to_messages", "vllm_generate"), ("doc_to_visual", "vllm")],
)
def test_a_model_that_would_get_no_sound_is_stopped_unless_there_is_none(bundle, function, model):
    with pytest.raises(ValueError, match="passes no sound"):
        given(bundle, function, model, "single")
    assert len(given(bundle, function, model, "thirty")) == (function == "doc_to_messages")


def test_a_failed_request_is_counted_apart_from_the_accuracy(bundle):
    helper, rows, _ = bundle
    replies = ["A", None, "[LMMS_EVAL_REQUEST_FAILED after 5 retries] Timed out", "[LMMS_EVAL_BUDGET_EXCEEDED]"]
    metrics = [helper["process_results"](rows["single"], [reply]) for reply in replies]
    assert [each["accuracy"] for each in metrics if "accuracy" in each] == [1, 0]
    assert helper["count_failures"]([each["failed_requests"] for each in metrics]) == 2
    assert helper["count_replies"]([each["replies"] for each in metrics]) == 2
