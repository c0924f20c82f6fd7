"""A table of outputs is read by its values, whatever its columns are called, and never joined on a guess."""

from pathlib import Path

import pytest
from django.core.management import CommandError

from annotation.models import Run
from tests.site.helpers.driving import command
from tests.support.layouts import as_csv, as_lines

CASES = Path(__file__).parents[2] / "cases"
KEYS = ["A bird", "Trumpet", "Under water", "A string orchestra"]
CLIPS = ["robin", "trumpet", "humpback", "brahms_strings"]
QUESTIONS = ["Which animal is calling?", "Which instrument plays the tune?", "Where was this most likely recorded?"]
QUESTIONS += ["Which group is playing?"]
IDS = ["q1", "q2", "q3", "q4"]


@pytest.fixture
def score(tmp_path):
    command("import", CASES / "outputs-reordered/items.jsonl", "--name=b")

    def run(*options, order=(0, 1, 2, 3), name="r", file="out.jsonl", **columns):
        columns = {"response": "ABCD"} | columns
        rows = [{column: values[n] for column, values in columns.items()} for n in order]
        (tmp_path / file).write_bytes((as_csv if file.endswith("csv") else as_lines)(rows))
        return command("outputs", "b", tmp_path / file, "--name", name, *options)

    return run


def case(path, *options):
    command("import", (CASES / path).with_name("items.jsonl"), "--name=b")
    return command("outputs", "b", CASES / path, "--name=r", *options)


@pytest.mark.parametrize(("file", "way"), [("by-uniq-id", "id"), ("by-clip", "clip")])
def test_reordered_outputs_join_by_their_ids_or_clips(file, way):
    result = case(f"outputs-reordered/{file}.jsonl")
    assert (result["correct"], result["outputs"], result["joined_by"]) == (4, 4, {way: 4})


@pytest.mark.parametrize(
    ("columns", "way"),
    [
        ({"Beispiel": IDS}, "id"),
        ({"id": ["run-1", "run-2", "run-3", "run-4"], "source": IDS}, "id"),
        ({"index": [3, 2, 1, 0], "key_in_set": IDS}, "id"),
        ({"wav": [f"C:\\eval\\{clip.upper()}.WAV" for clip in CLIPS]}, "clip"),
        ({"video": CLIPS}, "clip"),
        ({"inputs": [[f"a/{clip}.ogg"] for clip in CLIPS]}, "clip"),
        ({"sound": [{"path": f"{clip}.ogg"} for clip in CLIPS]}, "clip"),
        ({"idx": [3, 2, 1, 0], "location": [f"{clip}.ogg" for clip in CLIPS]}, "clip"),
        ({"asked": QUESTIONS}, "question"),
        ({"text": [f"Listen. {question} Be brief." for question in QUESTIONS]}, "question"),
    ],
)
def test_a_column_names_items_by_its_values(score, columns, way):
    result = score(order=(3, 2, 1, 0), **columns)
    assert (result["correct"], result["joined_by"]) == (4, {way: 4})
    assert any(repr(list(columns)[-1]) in note and "was read as" in note for note in result["notes"])


@pytest.mark.parametrize("file", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"answer_gt": KEYS}, "key"),
        ({"soll": KEYS}, "key"),
        ({"soll": "ABCD"}, "key"),
        ({"gt": "ABCC"}, "key"),
        ({"index": [3, 2, 1, 0], "answer": KEYS}, "key"),
        ({"response": KEYS, "seconds": [1.5] * 4}, "options of other items"),
        ({"nr": [0, 1, 2, 3]}, "row=nr"),
        ({"ref": [name.upper() for name in IDS]}, "'ref' names other items"),
        ({"custom_id": [f"request-{name}" for name in IDS]}, "'custom_id' names other items"),
        ({"meta": [{"id": name, "seed": 1} for name in IDS]}, "'meta' names other items"),
        ({"link": [f"https://example.org/{clip}.ogg?download=1" for clip in CLIPS]}, "'link' names other items"),
        ({"first": IDS, "second": IDS[::-1]}, "id=first"),
    ],
)
def test_outputs_never_join_by_position_against_their_file(score, columns, cause, file):
    with pytest.raises(CommandError, match=cause):
        score(order=(3, 2, 1, 0), file=file, **columns)
    assert not Run.every.exists()


def test_columns_that_say_nothing_of_the_order_are_named_and_do_no_harm(score):
    columns = {"n": [0, 1, 2, 3], "tokens": [2, 1, 1, 3], "parsed": "ABCC", "cached": [True, False, True, True]}
    result = score(response="ABCC", **columns)
    assert (result["correct"], result["joined_by"], result["judges"]) == (3, {"position": 4}, {})
    assert result["notes"] == ["These columns were not used: 'n', 'tokens', 'parsed', 'cached'."]


def test_a_mapping_stops_the_search(score):
    assert score("--map=key=", soll="DCBA")["correct"] == 4
    assert score("--map=id=", name="by position", partner=IDS[::-1])["correct"] == 4
    assert score("--map=clip=", name="no clip", other=[f"{clip}.ogg" for clip in CLIPS[::-1]])["correct"] == 4


def test_a_key_found_by_its_values_is_checked(score):
    result = score(id=IDS, answer_gt=[*KEYS[:3], "A choir"])
    assert (result["other_key"], result["examples"]["other_key"][0]["other_key"]) == (1, "A choir")


def test_an_output_with_the_clip_of_another_item_does_not_join(score):
    result = score(id=IDS, file_name=["robin.ogg", "trumpet.ogg", "renamed.ogg", "robin.ogg"])
    assert (result["outputs"], result["problems"]) == (3, {"other-question": 1})


def test_a_counter_from_0_is_not_taken_for_ids_from_1(tmp_path):
    items = [{"id": n + 1, "question": f"Q{n}?", "options": list("wxyz"), "answer": "wxyz"[n]} for n in range(4)]
    (tmp_path / "items.jsonl").write_bytes(as_lines(items))
    command("import", tmp_path / "items.jsonl", "--name=b")
    for name, order, first in [("counter", range(4), 0), ("ids", (2, 0, 3, 1), 1)]:
        (tmp_path / "out.csv").write_bytes(as_csv([{"n": n + first, "reply": "wxyz"[n]} for n in order]))
        assert command("outputs", "b", tmp_path / "out.csv", "--name", name)["correct"] == 4


def test_verdicts_under_an_unknown_name_are_a_judges():
    assert case("verdict-column/unknown-name.jsonl")["judges"]["judge_result"]["correct"] == 3


@pytest.mark.parametrize(
    "columns",
    [
        {"Bewertung": ["Correct", "correct", "INCORRECT", "correct"]},
        {"judge": ["correct", "correct", "incorrect", "correct"]},
        {"gpt4o_correct": [True, True, False, True]},
        {"exactMatch": [1, 1, 0, 1]},
        {"outcome": ["right", "right", "wrong", "right"]},
    ],
)
def test_a_column_of_verdicts_is_found_by_its_values(score, columns):
    assert [judge["correct"] for judge in score(id=IDS, **columns)["judges"].values()] == [3]


def test_an_unknown_verdict_is_refused_with_its_line_and_remedy():
    with pytest.raises(CommandError, match=r"line 3: .*'partly'.*--map verdict="):
        case("verdict-column/unknown-value.jsonl")
    result = command("outputs", "b", CASES / "verdict-column/unknown-value.jsonl", "--name=r", "--map=verdict=")
    assert (result["correct"], result["judges"], "'is_correct'" in result["notes"][0]) == (3, {}, True)


@pytest.mark.parametrize("column", ["correct", "graded_as", "llm_judge"])
def test_an_unknown_verdict_is_refused_under_any_name(score, column):
    with pytest.raises(CommandError, match=r"line 2: .*'unsure'"):
        score(id=IDS, **{column: ["correct", "unsure", "incorrect", "correct"]})


def test_only_the_response_of_a_tagged_reply_is_read():
    result = case("tagged-replies/outputs.jsonl")
    assert (result["correct"], result["outputs"]) == (4, 4)


@pytest.mark.parametrize("scorer", ["tolerant", "label"])
@pytest.mark.parametrize(
    ("form", "correct"),
    [
        ("<Thinking>The answer is E.</Thinking>\n{}", 4),
        ("<reasoning>The answer is E.</reasoning><Answer>{}</Answer> Not E.", 4),
        ("<answer>{}</answer>\n<reasoning>At first the answer is E.</reasoning>", 4),
        ("[THINK]The answer is E.[/THINK]{}", 4),
        ("◁think▷The answer is E.◁/think▷{}", 4),
        ("<THINK>So far the answer is {}.", 0),
        ("<THINK>So far the answer is {}.</THINK>", 0),
    ],
)
def test_thinking_is_left_out_however_it_is_tagged(score, form, correct, scorer):
    assert score(f"--scorer={scorer}", id=IDS, response=[form.format(key) for key in "ABCD"])["correct"] == correct


def test_a_failed_request_is_missing_and_can_be_made_up_for(score):
    failed = ["A", "[LMMS_EVAL_REQUEST_FAILED after 5 retries] Error code: 400", "[LMMS_EVAL_BUDGET_EXCEEDED]", "A"]
    for _ in range(2):
        result = score(id=IDS, response=failed, verdict=[1, 0, 0, 0])
        assert (result["accuracy"]["value"], result["missing"], result["problems"]) == (0.5, 2, {"failed": 2})
        assert result["judges"]["judge"]["accuracy"]["n"] == 2
    again = score(id=IDS, order=(1, 2), file="again.jsonl")
    assert (again["correct"], again["outputs"], again["missing"]) == (3, 4, 0)


def test_a_column_about_something_else_than_being_right_is_no_judge(score):
    result = score(id=IDS, confidence_score=[1] * 4, format_match=[True] * 4)
    assert "These columns were not used: 'confidence_score', 'format_match'." in result["notes"]
