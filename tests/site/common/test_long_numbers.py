"""A number of thousands of digits is text, or is refused in Earmark's own words. Python will not convert one."""

import pytest
from django.core.management import CommandError

from tests.site.helpers.driving import bearer, command, item
from tests.support.files import mmau_record
from tests.support.layouts import as_csv

DIGITS = "9" * 5_000
SPELLINGS = [
    DIGITS,
    f"{DIGITS}.50",
    f"1,{DIGITS}",
    "1" + " 000" * 1_700,
    "一" * 5_000 + "年",
    "百" * 3_000,
    "9" + "万" * 2_000,
    "hundred " * 3_000,
    f"Option {DIGITS}",
    f"[{DIGITS}]",
]


def test_the_api_refuses_it_without_advice_for_programmers(imported):
    imported()
    client = bearer(command("token")["token"])
    reply = client.post("/api/v1/benchmarks/b/runs/", f'{{"pass_mark": {DIGITS}}}', content_type="application/json")
    assert (reply.status_code, reply.json()["detail"][:32]) == (400, "In the body, a number has over 4")


def test_it_is_text_in_a_question_an_option_a_translation_and_a_reply(imported, tmp_path):
    records = [mmau_record(n, question=text, choices=[text, "b"], answer="b") for n, text in enumerate(SPELLINGS)]
    imported(records)
    assert item().current.content.question == DIGITS
    path = tmp_path / "f.csv"
    path.write_bytes(
        as_csv([{"id": r["id"], "question": r["question"], "A": "1", "B": r["question"]} for r in records])
    )
    for language in ("de", "zh"):
        assert command("translations", "b", path, f"--language={language}")["added"] == len(records)
    path.write_bytes(as_csv([{"id": r["id"], "response": r["question"]} for r in records]))
    assert command("outputs", "b", path, "--name=r", "--scorer=tolerant")["read"] == len(records)
    assert command("export", "b", "--all", "--orders=2", "--as=earmark", "--to", tmp_path / "out")


@pytest.mark.parametrize(
    ("words", "table"),
    [
        ("import {} --name=c", "id,question,A,B,answer\nN,?,x,y,N\n2,?,x,y,1\n"),
        ("import {} --name=c", "question,option_N,option_1,answer\n?,x,y,1\n"),
        ("outputs b {} --name=r", "id,response\nN,A\n0,A\n"),
        ("outputs b {} --name=r --pass-mark=1", "index,response,score\nN,A,N\n"),
        ("agreement {} --level=interval", "item,rater,label\nN,a,N\nN,b,1\n"),
        ("agreement {} --level=ordinal", "item,rater,label,option_count\n1,a,N,N\n1,b,1,N\n"),
    ],
)
def test_in_any_other_cell_it_is_read_or_refused(imported, tmp_path, words, table):
    imported()
    (tmp_path / "f.csv").write_text(table.replace("N", DIGITS))
    try:
        said = str(command(*words.format(tmp_path / "f.csv").split()))
    except CommandError as refusal:
        said = str(refusal)
        assert "f.csv" in said
    assert "set_int_max_str_digits" not in said


def test_a_decision_that_follows_one_that_does_not_exist_is_refused(imported, decide):
    imported()
    decide("drop", after="9" * 400, expect=400)
