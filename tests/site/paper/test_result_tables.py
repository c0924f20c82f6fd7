"""Tables and plots of models' and humans' results. All replies but XModBench's are simulated."""

import csv
import io
import re
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError

from annotation.domain.outputs import SourceOutput
from annotation.files import latex
from annotation.files.tables import Figure, Table
from annotation.models import Benchmark, Run
from annotation.services.accounts.access import COMMAND
from annotation.services.runs.runs import RunPlan, add_outputs
from tests.site.helpers.driving import Annotator, add_study, answer_all, command, number_of
from tests.site.helpers.rating import score_run
from tests.site.paper.compiling import compile_all
from tests.support.audits import add_judged
from tests.support.files import earmark_record, mmau_record
from tests.support.languages import translated_record
from tests.support.runs import add_run

DIRECTIONS = ("audio-text", "audio-vision", "text-audio", "text-vision", "vision-audio", "vision-text")


def table(*options):
    return command("table", "b", *options)


def values(result, part="cells", key="value"):
    return {(cell["row"], *cell["column"]): cell[key] for cell in result[part]}


def lettered(name, replies, **plan):
    return add_run(name, list(replies) if isinstance(replies, str) else replies, scorer="letter", **plan)


@pytest.fixture
def three_models(imported):
    """There are 12 music items and then 4 speech items. The key is always A."""
    imported([mmau_record(n, task="music" if n < 12 else "speech", audio_id="./clips/0.wav") for n in range(16)])
    lettered("good", "A" * 12 + "ABBB"), lettered("close", "A" * 10 + "BB" + "AABB"), lettered("poor", "B" * 16)


def test_the_real_xmodbench_outputs_give_their_authors_counts(reference, tmp_path):
    folder = reference / "xmodbench"
    command("import", folder / "tasks/05_Exteral/singer_identification", "--name=b")
    for name, model in (("gemini", "gemini-2.5-pro"), ("qwen", "qwen2.5_omni")):
        command("outputs", "b", folder / "results" / model, "--name", name)
    result = table("--rows", "model", "--columns", "direction", "--as", "latex")
    right = {name: [round(150 * values(result)[name, each]) for each in DIRECTIONS] for name in ("gemini", "qwen")}
    assert right == {"gemini": [142, 124, 137, 150, 135, 150], "qwen": [120, 73, 84, 118, 50, 117]}
    assert {cell["n"] for cell in result["cells"]} == {150}
    assert [cell["value"] * 900 for cell in result["averages"]] == pytest.approx([838, 562])
    assert values(table("--scorer=tolerant"))[("qwen",)] * 900 == pytest.approx(566)
    assert r"gemini & \textbf{94.7\%} & \textbf{82.7\%} &" in result["text"]
    assert r"{\scriptsize [89.8, 97.3]}" in result["text"]
    compile_all({"t.tex": result["text"], "all.tex": latex.document([["t.tex"]])}, tmp_path)


def test_cells_and_averages_are_those_of_the_leaderboard(three_models):
    result, board = table("--columns=task", "--average=both"), command("leaderboard", "b", "--by=task")
    found = {(cell["row"], *cell["column"]): cell for cell in result["cells"] + result["averages"]}
    for row in board["entrants"]:
        expected = {part["value"]: part["accuracy"][row["name"]] for part in board["by_tag"]}
        expected |= {"Micro average": row["accuracy"], "Macro average": board["mean_of_tag_values"][row["name"]]}
        for column, estimate in expected.items():
            assert {key: found[row["name"], column][key] for key in estimate} == pytest.approx(estimate)
    assert (found["good", "Micro average"]["value"], found["good", "Macro average"]["value"]) == (13 / 16, 0.625)
    assert set(values(result, "chance").values()) == {0.25}


def test_the_best_is_bold_and_what_the_test_cannot_tell_from_it_is_marked(three_models):
    result = table("--columns=task")
    standings = values(result, key="standing")
    assert [standings[name, "music"] for name in ("good", "close", "poor")] == ["best", "tied", None]
    assert [standings[name, "speech"] for name in ("good", "close", "poor")] == ["tied", "best", "tied"]
    assert values(result, key="p")["poor", "music"] == pytest.approx(3 * 2 / 2**12)
    assert "| good | **100.0%** [75.8%, 100.0%] | 25.0%† [" in result["text"]
    assert "| good | **100.0%** | 25.0%† |" in table("--columns=task", "--no-intervals")["text"]
    assert result["text"].endswith("| Items (n) | 12 | 4 | 16 |\n")
    rows = {row["Model"]: row for row in csv.DictReader(io.StringIO(table("--columns=task", "--as=csv")["text"]))}
    assert [rows["good"][f"speech{part}"] for part in ("", " n", " standing")] == ["0.25", "4", "tied"]
    turned = values(table("--rows=task", "--columns=model"), key="standing")
    assert {key[::-1]: each for key, each in turned.items()} == standings


def test_models_are_compared_on_the_same_items_and_humans_on_their_sample(three_models):
    add_study("s", 1)
    answer_all("ann", {0: "right", 1: "right", 2: "wrong"})
    result = table("--columns=task", "--average=both")
    assert (values(result)["People", "music"], values(result, key="n")["good", "music"]) == (2 / 3, 12)
    assert values(result, key="standing")["People", "music"] is None
    assert [values(result, "averages")["People", f"{each} average"] for each in ("Micro", "Macro")] == [2 / 3, None]
    assert "Humans answered 3 of the 16." in result["text"]
    assert set(values(table("--items=same-for-all"), key="n").values()) == {3}
    lettered("trial", "AA")
    assert (set(values(table(), key="n").values()), "leaves out 14 items" in table()["notes"][0]) == ({2}, True)
    assert values(table("--columns=task"), "averages")["trial", "Micro average"] is None
    for options in ("--without=trial", "--items=answered", "--model=good"):
        assert values(table(options), key="n")[("good",)] == 16


def test_a_macro_average_says_what_it_leaves_out_and_why_it_has_no_interval(imported):
    imported([mmau_record(n, task=task) for n, task in enumerate(["a", "a", ["a", "b"], None])])
    lettered("m", "ABAB")
    result = table("--columns=task", "--average=macro")
    assert values(result) == {("m", "a"): 0.5, ("m", "a, b"): 1, ("m", ""): 0}
    assert values(result, "averages") == {("m", "Macro average"): 0.75}
    assert "It leaves out “(none)”. No interval: each part of an unweighted mean" in result["text"]


def test_an_average_of_humans_and_of_chance_leaves_out_a_task_that_no_model_answered(imported):
    two = [mmau_record(n, task="b", choices=[f"right {n}", f"wrong {n}"]) for n in (2, 3)]
    imported([mmau_record(0, task="a"), mmau_record(1, task="a"), *two])
    lettered("m", "AB"), add_study("s", 1)
    answer_all("ann", {0: "wrong", 1: "wrong", 2: "right", 3: "right"})
    result = table("--columns=task", "--average=both")
    assert values(result)["People", "b"] == 1
    assert [values(result, "averages")["People", f"{each} average"] for each in ("Micro", "Macro")] == [0, 0]
    assert list(values(result, "chance").values()) == [0.25, 0.5, 0.25, 0.25]
    assert "on 2 items. Only humans answered 2 more" in result["text"]


def test_with_two_best_models_the_marks_do_not_depend_on_their_names(imported):
    imported([mmau_record(n, audio_id="./clips/0.wav") for n in range(20)])
    lettered("a", "B" * 6 + "A" * 14), lettered("b", "A" * 14 + "B" * 6), lettered("c", "A" * 6 + "B" * 14)
    assert values(table(), key="standing") == {("a",): "best", ("b",): "best", ("c",): None}


def test_validated_items_are_scored_by_the_keys_that_were_validated(three_models, decide, admin, download):
    add_study("s", 1)
    answer_all("ann", {0: "wrong"})
    decide("rekey", 0, key="o1")
    assert "1 item with an earlier wording or key" in table()["text"]
    assert "score by the present keys" in table()["notes"][0]
    result = table("--status=validated")
    assert (values(result), result["notes"]) == ({("People",): 1, ("good",): 0, ("close",): 0, ("poor",): 1}, [])
    assert admin.get("/benchmarks/b/models/table/?status=validated&columns=&as=md").text == result["text"]
    assert "| poor | **100.0%**" in download("/benchmarks/b")["tables/results-on-validated-items.md"]


def test_a_model_that_wins_on_the_common_items_is_never_shown_as_worse_than_the_best(imported):
    imported([mmau_record(n, audio_id="./clips/0.wav") for n in range(30)])
    (
        lettered("easy", "B" * 8 + "A" * 14),
        lettered("hard", {f"item-{n}": "AB"[n > 7] for n in [*range(8), *range(22, 30)]}),
    )
    assert values(table("--items=answered"), key="standing") == {("easy",): "best", ("hard",): "tied"}


def test_an_item_whose_key_changed_between_two_runs_is_left_out_and_counted_once(three_models, decide):
    add_study("s", 1)
    answer_all("ann", {0: "wrong"})
    decide("rekey", 0, key="o1")
    lettered("later", "B" * 16)
    assert "on 15 items. This leaves out 1 that" in table("--without=Humans")["text"]
    assert values(table("--present-keys"))[("poor",)] == 1 / 16


def test_a_selection_and_the_present_keys_apply(three_models, decide):
    assert values(table("--only=task=speech")) == {("good",): 0.25, ("close",): 0.5, ("poor",): 0}
    assert "(items with task: speech)" in table("--only=task=speech")["text"]
    decide("drop", 15)
    assert "1 item that the benchmark has since dropped" in table()["text"]
    assert values(table("--present-keys"))[("good",)] == 13 / 15


def test_an_ablation_has_a_row_for_each_model_and_a_column_for_each_variant(three_models):
    lettered("deaf", "AAAA" + "B" * 12, model="good", inputs="none")
    assert values(table("--columns=variant", "--model=good")) == {
        ("good", "Plain"): 13 / 16,
        ("good", "The question alone"): 0.25,
    }
    alone = values(table("--rows=variant", "--columns=task", "--model=good"), key="standing")
    assert (alone["Plain", "music"], alone["The question alone", "music"]) == ("best", None)
    assert values(table("--model=deaf", "--model=poor")) == {("deaf",): 0.25, ("poor",): 0}
    assert (("deaf",) in values(table()), "deaf (The question alone)" in table()["notes"][0]) == (False, True)


def test_a_models_runs_in_two_languages_are_one_row_of_languages_by_tag(imported, tmp_path):
    imported([translated_record(n) | {"tags": {"domain": "ab"[n // 2]}} for n in range(4)])
    lettered("m", "AAAB"), lettered("m-de", "ABBB", model="m", language="de")
    result = table("--columns", "language", "domain", "--as=latex")
    assert values(result) == {("m", "de", "a"): 0.5, ("m", "de", "b"): 0, ("m", "en", "a"): 1, ("m", "en", "b"): 0.5}
    assert list(values(result, "averages").values()) == [0.25, 0.75, 0.5]
    assert r"\multicolumn{3}{c}{German}" in result["text"]
    assert "on 4 items in German." in table("--language=de")["text"]
    lettered("n", "AAAA")
    assert "on 4 item-language pairs in English. This leaves out 4" in table()["text"]
    assert values(table("--model=m", "--rows=language", "--columns=domain"))["de", "a"] == 0.5


def test_the_plot_by_number_of_options_has_each_chance_level(imported):
    imported([mmau_record(n, choices=[f"right {n}", *"xyz"[: 1 + n // 2]]) for n in range(6)])
    lettered("m", "AAABBB")
    result = table("--columns=option-count", "--as=svg")
    assert values(result) == {("m", "2"): 1, ("m", "3"): 0.5, ("m", "4"): 0}
    assert list(values(result, "chance").values()) == pytest.approx([1 / 2, 1 / 3, 1 / 4, 13 / 36])
    assert {"Number of options", "Chance", "m"} < set(ElementTree.fromstring(result["text"]).itertext())


def test_the_curve_by_number_of_options_keeps_to_the_items_that_were_asked_with_fewer(imported):
    imported([mmau_record(n, audio_id="./clips/0.wav") for n in range(4)])
    lettered("m", "ABBB")
    outputs = [SourceOutput("A", id=f"item-{n}", options=[f"right {n}", f"odd {n}"]) for n in range(2)]
    add_outputs(COMMAND, Benchmark.objects.get(), RunPlan("m2", model="m", options="2", scorer="letter"), outputs)
    result = table("--columns=option-count")
    assert values(result) == {("m", "2"): 1, ("m", "4"): 0.5}
    assert "leaves out 2 items" in result["notes"][0]
    assert values(table("--columns=option-count", "--items=answered"))["m", "4"] == 0.25
    assert values(table("--model=m", "--model=m2"), "chance") == {("Chance",): None}


def test_a_wide_latex_table_is_divided_between_groups_and_repeats_its_labels():
    figure, outer = Figure(0.5, 0.4, 0.6, 9, is_share=True), ["", "", *"a" * 5, *"b" * 5, *"c" * 5]
    source = latex.to_latex(Table("t", "T", ["Split", "Task", *"x" * 15], [["test", "music", *[figure] * 15]], outer))
    assert re.findall(r"multicolumn\{(\d+)\}\{c\}\{(\w)", source) == [("5", "a"), ("5", "b"), ("5", "c")]
    assert source.count("test & music") == 2


def test_open_ended_items_by_a_judge_and_on_a_scale_with_peoples_typed_answers_as_the_humans(imported, admin):
    imported([earmark_record(n, options=[], answer=None, reference="x", tags={"t": "aab"[n]}) for n in range(3)])
    add_study("s", 1)
    person = Annotator("ann")
    while (seat := person.next())["seat"]:
        person.answer(None, seat, text=f"typed {number_of(seat)}")
    command("collect", "s")
    add_judged("m", ["a", "b", "c"], llm=[True, False, True])
    admin.post(f"/runs/{Run.objects.get(name='m').pk}/change/", {"scorer": "judge"})
    score_run(Run.objects.get(name="m"), "gpt", [1, 2, 5])
    score_run(Run.objects.get(name="s-answers"), "gpt", [5, 4, None])
    result = table("--columns=t")
    assert (values(result), result["chance"]) == ({("m", "a"): 0.5, ("m", "b"): 1}, [])
    assert "Judged by llm" in result["text"]
    result = table("--columns=t", "--score=gpt", "--average=macro")
    assert values(result) == {("People", "a"): 4.5, ("m", "a"): 1.5, ("m", "b"): 5}
    assert values(result, "averages")["m", "Macro average"] == 3.25
    assert ("| Humans | 4.500 [" in result["text"], "Mean correctness score (1 to 5)" in result["text"]) == (True, True)


def test_what_cannot_be_a_table_is_refused_with_its_remedy(three_models):
    for options, cause in {
        "--columns=colour": "The tags are: task",
        "--columns task variant language": "at most 2",
        "--columns=model": "chosen twice",
        "--columns=direction": "has a direction",
        "--rows=task": "Add model to the rows or columns",
        "--model=x": "Choose from: close, good, poor",
        "--score=x": "no score called 'x'",
        "--only=task=x": "Its values are",
    }.items():
        with pytest.raises(CommandError, match=cause):
            table(*options.split())


def test_the_page_shows_and_downloads_what_the_command_prints(three_models, admin):
    path = "/benchmarks/b/models/table/"
    assert f'href="{path}"' in admin.get("/benchmarks/b/models/").text
    assert "<strong>100.0%</strong>" in admin.get(path, {"columns": "tag:task"}).text
    assert "chosen twice" in admin.get(path, {"columns": "model"}).text
    for form in ("md", "csv", "latex", "svg"):
        reply = admin.get(path, {"columns": ["tag:task", ""], "tag": '["task", "music"]', "as": form})
        assert reply.text == table("--columns=task", "--only=task=music", f"--as={form}")["text"]
    assert admin.get(path, {"as": "pdf"}).status_code == 400


def test_the_zip_has_them_all_and_users_text_stays_text(imported, download, admin, tmp_path):
    odd = [r"\input{/etc/passwd} $#~ <b>|", "=1+1", "[x] 音楽", *(f"{n} " + "long " * 30 for n in range(40))]
    imported([mmau_record(n, audio_id="./clips/0.wav", **{"a_%": tag}) for n, tag in enumerate(odd)])
    lettered("*m_1 & <i>", "A" * 43), lettered("=n", "B" * 43), lettered("deaf", "B" * 43, model="=n", inputs="none")
    files = download("/benchmarks/b")
    for name in ("statistics", "statistics-by-task", "item-flow", "results", "results-by-a", "results-by-variant"):
        assert {f"tables/{name}.{suffix}" for suffix in ("md", "tex", "csv")} < files.keys()
    assert {"figures/item-flow.svg", "figures/results-by-task.svg"} < files.keys()
    assert ('"\'=n"' in files["tables/results.csv"], r"\*m\_1 \& \<i\>" in files["tables/results.md"]) == (True, True)
    assert odd[0] in ElementTree.fromstring(files["figures/results-by-a.svg"]).itertext()
    page = admin.get("/benchmarks/b/models/table/", {"columns": "a_%"}).text
    assert ("<i>" in page, "<b>|" in page, "&lt;b&gt;|" in page) == (False, False, True)
    nested = table("--columns", "a_%", "task", "--as=latex")["text"]
    files["all.tex"] = files["all.tex"].replace(r"\end{document}", r"\input{nested.tex}\end{document}")
    compile_all(files | {"nested.tex": nested}, tmp_path)
