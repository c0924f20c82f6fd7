import pytest
from django.core.management import CommandError

from annotation.models import Study
from tests.site.helpers.driving import Annotator, add_study, command, question
from tests.support.files import earmark_record, mmau_record, write_benchmark
from tests.support.runs import add_run


def answer(name, words, study="s", **body):
    """`words` gives the option to choose for each item, or None to skip it."""
    person = Annotator(name, study)
    while (seat := person.next())["seat"]:
        word = words[int(question(seat).strip("Question ?"))]
        person.answer(word, seat, **body) if word else person.skip()


def board(*options):
    result = command("leaderboard", "b", *options)
    return result, {row["name"]: row for row in result["entrants"]}


def values(rows, figure="accuracy"):
    return {name: row[figure] and row[figure]["value"] for name, row in rows.items()}


def test_people_and_models_are_ranked_and_paired_on_the_items_that_all_answered(study):
    study(6, 2)
    answer("a", ["right", "right", "right", "wrong", None, None])
    answer("b", ["right", "odd", "right", "wrong", None, None])
    add_run("good", "AAAABB", scorer="letter")
    add_run("poor", ["right 0", None, "A", "odd 3", "right 4", "right 5"])
    result, rows = board("--by=task")
    assert (result["shared_items"], result["against"]) == (4, "People")
    assert list(values(rows).items()) == [("good", 1), ("People", 0.625), ("poor", 0.25)]
    assert values(rows, "accuracy_on_all") == pytest.approx({"good": 4 / 6, "People": 0.625, "poor": 0.5})
    assert rows["People"]["accuracy_on_all"] == command("report", "s")["accuracy"]
    # good - People is 0, .5, 0, 1: its standard error is .2394, and t on 3 is 3.182.
    assert rows["good"]["difference"] == pytest.approx({"value": 0.375, "low": -0.3867, "high": 1, "n": 4}, abs=1e-4)
    by_tag = {part["value"]: (part["items"], part["accuracy"]["People"]["value"]) for part in result["by_tag"]}
    assert by_tag == {"sound": (2, 0.5), "music": (1, 0.5), "speech": (1, 1)}
    assert result["mean_of_tag_values"]["People"]["value"] == pytest.approx(2 / 3)
    assert rows["People"]["label"] == "Humans"
    assert board("--against=Humans")[0] == board("--against=People")[0] == board()[0]
    assert list(board("--without=Humans")[1]) == ["good", "poor"]
    result, rows = board("--without=People", "--scorer=tolerant", "--against=poor")
    assert (result["shared_items"], values(rows, "difference")) == (6, {"good": 0, "poor": None})


def test_position_bias_follows_the_order_that_was_shown(study):
    study(24, 1)
    person = Annotator("first")
    while (seat := person.next())["seat"]:
        person.answer(None, seat, choice=0)
    add_run("fixed", "B" * 24)
    biases = {name: row["position_bias"] for name, row in board()[1].items()}
    # 24 of 24 in one of four places: (18² + 3 * 6²) / 6.
    assert (biases["People"]["shuffled"], biases["People"]["chosen"]["A"], biases["People"]["chi_square"]) == (
        True,
        24,
        72,
    )
    assert [each["value"] for each in biases["People"]["accuracy_by_key"].values()] == [1, 0, 0, 0]
    assert (biases["fixed"]["shuffled"], biases["fixed"]["chosen"]["B"], biases["fixed"]["chi_square"]) == (
        False,
        24,
        None,
    )


def test_a_group_is_one_cluster(imported):
    imported([earmark_record(n, group=f"g{n // 4}") for n in range(16)])
    add_run("m", "A" * 8 + "B" * 8)
    # Four groups at 1, 1, 0 and 0 have a squared error of 1/12, so they are worth three items.
    assert board()[1]["m"]["accuracy"] == pytest.approx(
        {"value": 0.5, "low": 0.1253, "high": 0.8747, "n": 16}, abs=1e-4
    )


def test_variants_are_compared_with_the_whole_question_and_not_ranked(study):
    study(4, 1)
    add_study("blind", 1, "--set=inputs=none")
    answer("a", ["right"] * 4)
    answer("b", ["right", "odd", "odd", "odd"], "blind")
    add_run("m", "AAAB", scorer="letter")
    add_run("deaf", "AABB", scorer="letter", inputs="none", model="m")
    add_run("stray", "AAAA", scorer="letter", inputs="audio")
    result, rows = board()
    variants = {row["name"]: row for row in result["variants"]}
    assert list(rows) == ["People", "m"]
    assert values(variants, "difference_from_whole") == {"stray": None, "People": -0.75, "deaf": -0.25}
    assert values(variants, "difference_from_people") == {"stray": None, "People": None, "deaf": 0.25}
    assert {each["people"]["votes"] + each["models"]["votes"] for each in command("suspects", "b")["items"]} == {2}


def test_each_language_is_compared_among_those_who_answered_in_it(imported, admin):
    german = {"de": {"turns": ["Was?"], "options": ["Hund", "Katze", "Regen"]}}
    imported([earmark_record(n, translations=german) for n in range(2)])
    add_run("both", "AA")
    add_run("both", ["Ein Hund.", "Katze"], language="de")
    add_run("german", ["Regen", "Regen"], language="de")
    result, _ = board()
    spoken = {part["value"]: {n: e["value"] for n, e in part["accuracy"].items()} for part in result["by_language"]}
    assert spoken == {"de": {"both": 0.5, "german": 0}, "en": {"both": 1}}
    assert values(board("--language=en")[1]) == {"both": 1}
    assert "Accuracy by language" in admin.get("/benchmarks/b/models/").text
    assert [each["models"]["votes"] for each in command("suspects", "b")["items"]] == [2, 2]


def test_answers_to_two_wordings_of_a_translation_are_not_compared(imported, admin, tmp_path):
    german = {"de": {"turns": ["Was?"], "options": ["Hund", "Katze", "Regen"]}}
    imported([earmark_record(n, translations=german) for n in range(2)])
    add_study("s", 1, "--language=de")
    command("invite", "s", "a", "--language=de:native")
    Annotator("a").finish("Katze")
    early = add_run("early", "BB", language="de")
    (tmp_path / "de.json").write_text('[{"id": "item-0", "question": "Wer?", "choices": ["Hund", "Katze", "Regen"]}]')
    command("translations", "b", tmp_path / "de.json", "--language=de")
    add_run("late", "AA", language="de")
    assert [board(f"--without={name}")[0]["shared_items"] for name in ("late", "early", "People")] == [2, 1, 1]
    present = board("--present-keys")[1]
    assert {name: row["accuracy_on_all"]["n"] for name, row in present.items()} == {"People": 1, "early": 1, "late": 2}
    assert admin.get(f"/runs/{early.pk}/").context["report"].counts["changed"] == 1
    votes = {
        each["id"]: (each["people"]["votes"], each["models"]["votes"]) for each in command("suspects", "b")["items"]
    }
    assert votes == {"item-0": (0, 1), "item-1": (1, 2)}


def test_a_rekeyed_item_is_compared_only_under_one_key(study, decide, admin):
    study(3, 1)
    answer("a", ["wrong", "right", "odd"])
    decide("rekey", 0, key="o1")
    decide("drop", 2)
    add_run("m", "BAA", scorer="letter")
    result, rows = board()
    assert (result["shared_items"], result["changed_between"], values(rows)) == (2, 1, {"m": 1, "People": 0.5})
    assert "Question 0?" in admin.get("/benchmarks/b/models/items/?changed=1").text
    result, rows = board("--present-keys")
    assert (result["shared_items"], result["changed_between"], values(rows)) == (2, 0, {"m": 1, "People": 1})


@pytest.mark.parametrize("way", ["media", "new version"])
def test_a_run_still_counts_after_the_missing_media_are_added(imported, tmp_path, way):
    imported(3, media=False)
    add_run("before", "AAB", scorer="letter")
    command("tag", "b", "split=test")
    path = write_benchmark(tmp_path / "media", 3)
    command(*(["media", "b", path.parent] if way == "media" else ["import", path, "--name=b"]))
    add_run("after", "ABB", scorer="letter")
    for options in ((), ("--present-keys",)):
        assert values(board(*options)[1]) == {"before": 2 / 3, "after": 1 / 3}


@pytest.mark.parametrize("change", [{"question": "Reworded?"}, {"audio_id": "other.wav"}, {"answer": "odd 0"}])
def test_replies_stay_with_their_revision_if_the_version_with_the_files_changes_more(imported, tmp_path, change):
    imported(2, media=False)
    run = add_run("before", "AA", scorer="letter")
    command("import", write_benchmark(tmp_path / "next", [mmau_record(0, **change), mmau_record(1)]), "--name=b")
    assert dict(run.outputs.values_list("item__source_id", "revision__number")) == {"item-0": 1, "item-1": 2}


def test_those_who_share_no_item_are_listed_with_their_own(imported, admin):
    imported([mmau_record(0), mmau_record(1), mmau_record(2, answer="")])
    for number in range(3):
        add_run(f"m{number}", {f"item-{number}": "right 1"})
    rows = board()[1]
    assert set(values(rows).values()) == {None}
    assert values(rows, "accuracy_on_all") == {"m1": 1, "m0": 0, "m2": None}
    assert "No item was answered by every row" in admin.get("/benchmarks/b/models/?by=task").text


def test_empty_pages_say_what_to_do_and_odd_queries_are_refused(imported, admin):
    imported(1)
    assert "Add a run" in admin.get("/benchmarks/b/suspects/").text
    assert "There are no results to compare yet" in admin.get("/benchmarks/b/models/").text
    assert command("suspects", "b") == {"items": []}
    add_run("m", "A")
    for name in ("by", "scorer", "language", "against", "without"):
        for url in ("/benchmarks/b/models/", "/api/v1/benchmarks/b/leaderboard/"):
            assert admin.get(f"{url}?{name}=%00x").status_code == 400
    assert admin.get("/api/v1/benchmarks/b/leaderboard/?by=task").json() == board("--by=task")[0]
    with pytest.raises(CommandError, match="nothing to review"):
        command("suspects", "b", "--review=5")


def test_suspects_are_ranked_by_margin_with_people_and_models_apart(study, admin, decide, edit):
    study(4, 3)
    for name in "abc":
        answer(name, ["right", "wrong", "odd", "right"])
    add_run("m", "BBAA")
    add_run("n", ["B", "wrong 1", "Who knows", None])
    found = command("suspects", "b")["items"]
    # Key first: (0, 5, 0, 0), (1, 0, 3, 0), (3, 2, 0, 0) and (4, 0, 0, 0).
    assert [(each["id"][-1], round(each["margin"], 3)) for each in found] == [
        *(("1", 0.714), ("2", 0.333), ("0", -0.143), ("3", -0.667))
    ]
    assert (found[2]["people"]["margin"], found[2]["models"]["margin"], found[2]["rival"]) == (-0.6, 0.5, "B. wrong 0")
    assert admin.get("/api/v1/benchmarks/b/suspects/").json()["items"] == found
    for _press in range(2):
        assert admin.post("/benchmarks/b/suspects/review/", {"top": 3, "answers": 1}).url == "/studies/b-suspects/"
    review = Study.objects.get(kind_name="item-review")
    assert set(review.units.values_list("item__source_id", flat=True)) == {"item-1", "item-2"}
    decide("rekey", 1, key="o1")
    decide("drop", 2)
    edit({"turn-0": "Reworded?"}, 3)
    assert {each["id"]: round(each["margin"], 3) for each in command("suspects", "b")["items"]} == {
        "item-0": -0.143,
        "item-1": -0.714,
    }


def test_identical_options_pool_their_votes(imported):
    imported([mmau_record(0, choices=["dog", "cat", "Dog", "cat"], answer="dog")])
    for name, reply in zip("wxyz", "CBDD", strict=True):
        add_run(name, reply)
    assert command("suspects", "b")["items"][0]["margin"] == pytest.approx((3 - 1) / 6)
