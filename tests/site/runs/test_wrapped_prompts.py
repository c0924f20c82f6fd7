"""Outputs join by a prompt that holds the question, and their replies are found under other names."""

from pathlib import Path

import pytest
from django.core.management import CommandError

from annotation.models import Run
from tests.site.helpers.driving import command
from tests.support.layouts import as_lines

CASES = Path(__file__).parents[2] / "cases"
ITEMS = [
    ("What is heard?", ["A dog", "A dog and a cat", "Rain"], "Rain"),
    ("What is heard?", ["Wind", "A bell", "A car"], "A bell"),
    ("After the bell, what is heard?", ["C", "A", "B"], "A"),
]


@pytest.fixture
def score(tmp_path):
    records = [{"id": f"q{n}", "question": q, "options": o, "answer": a} for n, (q, o, a) in enumerate(ITEMS)]
    (tmp_path / "items.jsonl").write_bytes(as_lines(records))
    command("import", tmp_path / "items.jsonl", "--name=b", "--map=key=text")

    def run(rows, *options):
        (tmp_path / "out.jsonl").write_bytes(as_lines(rows))
        return command("outputs", "b", tmp_path / "out.jsonl", "--name=r", *options)

    return run


@pytest.mark.parametrize("path", ["prompt-wrapped/outputs", "reply-column/outputs", "reply-column/with-verdicts"])
def test_the_cases_need_no_flag(path):
    command("import", (CASES / path).with_name("items.jsonl"), "--name=b")
    result = command("outputs", "b", CASES / f"{path}.jsonl", "--name=r")
    assert (result["correct"], result["outputs"], len(result["judges"])) == (4, 4, "verdicts" in path)


@pytest.mark.parametrize("column", ["question", "prompt", "model_input"])
@pytest.mark.parametrize("line", ["\n{}. {}", " ({}) {}", "\n{}: {}", " [{}] {}", "\n{} - {}", "{}、{} ", "\\n{}. {}"])
def test_a_prompts_options_tell_equal_questions_apart_and_give_the_order_offered(score, line, column):
    rows = []
    for question, options, key in reversed(ITEMS):
        shown = [*options[1:], options[0]]
        listed = "".join(line.format(*each) for each in zip("ABC", shown, strict=True))
        rows.append({column: f"Listen. {question}{listed}\nGive a letter.", "response": "ABC"[shown.index(key)]})
    result = score(rows, "--scorer=letter")
    assert (result["correct"], result["joined_by"]) == (3, {"question": 3})


def test_a_prompt_that_lists_some_options_under_other_letters_is_not_scored_by_the_items_letters(score):
    rows = [{"id": "q0", "prompt": "What is heard?\nA. Rain\nB. A dog", "response": "A"}]
    with pytest.raises(CommandError, match="offered 2 options, not 3"):
        score(rows, "--scorer=letter")
    assert score(rows, "--scorer=letter", "--options=2")["correct"] == 1


def test_a_prompt_that_fits_two_items_joins_neither(score):
    result = score([{"question": f"Listen. {question} Be brief.", "response": "Rain"} for question, *_ in ITEMS[1:]])
    assert [each["detail"] for each in result["examples"]["unjoined"]] == ["It fits q0, q1."]


@pytest.mark.parametrize("column", ["Raw Output", "generated_text", "llm_answer", "pred_ans", "qwen_response"])
def test_replies_are_found_under_other_names(score, column):
    rows = [{"id": f"q{n}", column: key, "output_tokens": 3, "judge_output": "-"} for n, (*_, key) in enumerate(ITEMS)]
    assert score(rows[:2])["correct"] == 2


@pytest.mark.parametrize("more", [{}, {"correct": True}, {"raw_output": "B", "parsed_output": "C"}])
def test_a_reply_column_that_stays_unknown_is_refused_with_the_flag_that_names_it(score, more):
    with pytest.raises(CommandError, match="--field"):
        score([{"id": "q0", "said": "Rain", **more}])


def test_replies_by_question_must_say_whether_they_answer_a_hidden_split(score, tmp_path):
    command("export", "b", "--all", "--withhold-keys", "--to", tmp_path / "hidden")
    rows = [{"question": ITEMS[2][0], "response": "B"}]
    with pytest.raises(CommandError, match="hidden split"):
        score(rows)
    assert score(rows, "--bundle=none", "--scorer=letter")["correct"] == 1


def test_an_output_whose_items_clip_has_changed_names_the_clip(admin, tmp_path):
    for name, clip in (("v1", "old.wav"), ("v2", "sounds/new.wav")):
        record = {"id": "q", "audio": clip, "question": "Who?", "options": ["Dog", "Cat"], "answer": "Dog"}
        (tmp_path / f"{name}.jsonl").write_bytes(as_lines([record]))
    (tmp_path / "out.jsonl").write_bytes(as_lines([{"id": "q", "response": "Dog"}]))
    command("import", tmp_path / "v1.jsonl", "--name=b")
    command("outputs", "b", tmp_path / "out.jsonl", "--name=r")
    command("import", tmp_path / "v2.jsonl", "--name=b", "--confirm=b")
    page = admin.get(f"/runs/{Run.objects.get().pk}/outputs/?show=changed").text
    assert "old.wav" in page
    assert "sounds/new.wav" in page
