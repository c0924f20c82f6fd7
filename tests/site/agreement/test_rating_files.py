import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError

from tests.site.helpers.driving import command

# Krippendorff's four coders and twelve units.
CODERS = {"ann": "123321412...", "bo": "1233224125..", "cy": ".33323422513", "di": "12332441251."}
LONG = [(f"u{n}", rater, code) for rater, codes in CODERS.items() for n, code in enumerate(codes) if code != "."]
WIDE = [[codes[n].strip(".") for codes in CODERS.values()] for n in range(12)]
ALPHA = {"nominal": 0.743, "ordinal": 0.815, "interval": 0.849, "ratio": 0.797}


def table(header, rows, mark=","):
    return "".join(mark.join(map(str, row)) + "\n" for row in [header.split(","), *rows])


@pytest.fixture
def agreement(tmp_path):
    def run(text, *options, name="ratings.csv"):
        (tmp_path / name).write_text(text)
        return command("agreement", tmp_path / name, *options)

    return run


@pytest.mark.parametrize("level", ALPHA)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("long.csv", table("item,rater,label", LONG)),
        ("other-words.tsv", table("Score,Worker ID,Task,when", [(c, b, a, "May") for a, b, c in LONG], "\t")),
        ("third-column.csv", table("item,rater,grade", LONG)),
        ("wide.csv", table("item,ann,bo,cy,di,gold", [(f"u{n}", *row, 1) for n, row in enumerate(WIDE)])),
        ("no-ids.csv", table("ann,bo,cy,di", WIDE)),
        ("strange-ids.csv", table("wav,ann,bo,cy,di", [(f"u{n}", *row) for n, row in enumerate(WIDE)])),
        ("pandas.csv", table(",a,b,c,d", [(n, *(c + ".0" if c else "NaN" for c in r)) for n, r in enumerate(WIDE)])),
        ("long.jsonl", "\n".join(json.dumps({"item": a, "rater": b, "label": int(c)}) for a, b, c in LONG)),
    ],
    ids=lambda value: value[:16] if "." in value[:16] and "\n" not in value else "",
)
def test_every_layout_gives_the_published_figures(agreement, name, text, level):
    result = agreement(text, f"--level={level}", name=name)
    assert (result["items"], result["raters"], result["ratings"]) == (12, 4, 41)
    assert result["agreement"]["alpha"]["value"] == pytest.approx(ALPHA[level], abs=5e-4)
    assert result["agreement"]["ac1"]["value"] == pytest.approx(0.77544, abs=5e-6)


def test_parquet_with_gaps(tmp_path):
    columns = {rater: [None if code == "." else float(code) for code in codes] for rater, codes in CODERS.items()}
    pq.write_table(pa.table({"id": list(range(12)), **columns}), tmp_path / "r.parquet")
    assert command("agreement", tmp_path / "r.parquet")["agreement"]["alpha"]["value"] == pytest.approx(0.74342, 1e-5)


def test_words_are_ordinal_in_the_order_given_and_unused_categories_count(agreement):
    words = ["poor", "fair", "good", "NA", "best"]
    text = table("wav,who,said", [(a, b, words[int(c) - 1]) for a, b, c in LONG])
    options = ["--map=item=wav", "--map=rater=who", "--map=label=said", "--level=ordinal"]
    figures = agreement(text, *options, *(f"--category={word}" for word in [*words, "unused"]))["agreement"]
    assert figures["alpha"]["value"] == pytest.approx(ALPHA["ordinal"], abs=5e-4)
    assert figures["brennan_prediger"]["value"] == pytest.approx((9 / 11 - 1 / 6) / (5 / 6))


def test_slips_of_the_hand_are_pointed_out(agreement):
    notes = agreement("item,rater,label\n1,ann,Yes\n1,bo,yes\n2,Ann,NA\n3,Ann,yes\n")["notes"]
    assert {"'Ann' and 'ann' count as different raters.", "'Yes' and 'yes' count as different labels."} < set(notes)
    assert any(note.startswith("'NA' in 1 cell was read as no rating") for note in notes)


def test_one_rater_gives_reasons_and_no_figures(agreement):
    figures = agreement("item,rater,label\n1,a,x\n2,a,y\n")["agreement"]
    assert {(figure["value"], figure["reason"]) for figure in figures.values()} == {
        (None, "No item has answers from two people yet.")
    }


def test_items_with_their_own_options_are_corrected_by_their_own_chance(agreement):
    rows = [(1, "a", "A", 2), (1, "b", "A", 2), (2, "a", "A", 4), (2, "b", "B", 4)]
    figures = agreement(table("item,rater,label,option_count", rows))["agreement"]
    assert figures["brennan_prediger"]["value"] == pytest.approx((1 / 2 - 3 / 8) / (5 / 8))
    assert figures["alpha"]["value"] is None


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("item,rater,label\n1,a,x\n1,a,y\n", [], "ratings.csv, line 3: 'a' gives item '1' the label 'y'"),
        ("item,rater,label\n1,a,x\n1,,y\n", [], "line 3: this row has no rater"),
        ("item,rater,label\n1,a,x\n", ["--level=ordinal"], "line 2: 'x' is not a number.*in order"),
        ("item,rater,label\n1,a,inf\n", ["--level=interval"], "line 2: 'inf' is not a number"),
        ("item,rater,label\n1,a,1e300\n", ["--level=interval"], "line 2: '1e300' is not a number"),
        ("item;rater;label\n1;a;1,234\n", ["--level=interval"], "decimals or thousands"),
        ("item,rater,label\n1,a,-1\n", ["--level=ratio"], "line 2: -1 is negative"),
        ("item,rater,label\n1,a,x\n", ["--category=y"], "line 2: 'x' is not among the categories"),
        ("item,rater,label\n1,a,x\n", ["--map=label=said"], "no column 'said'"),
        ("item,a,b\nx,1,2\nTotal,1,2\n", [], "line 3: the last row, 'Total', looks like a summary"),
        ("item,rater,label\n1,a,\n", [], "holds no ratings"),
        (table("item,who,said", LONG), [], "line 11: item 'u0' is on line 2 too.*--map"),
        (table("wav,who,said", LONG), [], "'wav' shares no label"),
        ('[{"item": 1, "rater": "a", "label": [1, 2]}]', [], "holds several values"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_with_the_place(agreement, text, options, message):
    with pytest.raises(CommandError, match=message):
        agreement(text, *options, name="ratings.json" if text.startswith("[") else "ratings.csv")


@pytest.mark.parametrize(("shift", "rate"), [(0, 1), (1, 0)])
def test_a_judge_is_tested_against_the_people(agreement, tmp_path, shift, rate):
    # Each of three people is off on a tenth of the items. The judge is always right, or always wrong.
    people = table("item,a,b,c", [(n, *((n + (n % 10 == rater)) % 3 for rater in range(3))) for n in range(60)])
    (tmp_path / "judge.csv").write_text(table("item,rater,label", [(n, "m", (n + shift) % 3) for n in range(60)]))
    test = agreement(people, "--judge", tmp_path / "judge.csv", "--epsilon=0.1")["alt_test"]
    assert test["winning_rate"] == rate
    # A wrong judge ties on the three tenths where somebody is off in the same way.
    assert test["advantage_probability"] == pytest.approx(1 if rate else 0.3)
    with pytest.raises(CommandError, match="must have one rater, and it has 3"):
        agreement(people, "--judge", tmp_path / "ratings.csv")


def test_the_reference_files_give_their_figures(reference):
    for name, level, key in [("ratings", "ordinal", "worst_severity"), ("scores", "interval", "mqm_score")]:
        folder = reference / "ratings" / "wmt23_mqm_ende"
        known = json.loads((folder / "expected.json").read_text())[key]
        result = command("agreement", folder / f"{name}.csv", f"--level={level}")
        assert (result["items"], result["raters"]) == (known["items"], known["raters"])
        assert result["agreement"]["alpha"]["value"] == pytest.approx(known["krippendorff_alpha"][level])


@pytest.mark.parametrize(
    "text",
    [
        table("utt,a,b", [(101 + 7 * n, n % 2, n % 2 if n else 1) for n in range(6)]),
        table("utt,a,b", [(f"u{n}", n % 2, n % 2 if n else 1) for n in range(3)]),
        table("pair_id,a,b", [(0, 0, 1), (1, 1, 1)]),
    ],
)
def test_a_column_of_ids_is_no_rater(agreement, text):
    result = agreement(text)
    assert result["raters"] == 2
    assert result["agreement"]["observed"]["value"] == pytest.approx(1 - 1 / result["items"])


def test_a_first_column_of_measures_is_a_rater(agreement):
    assert agreement(table("a,b", [(10 * n, 10 * n + 3) for n in range(6)]), "--level=interval")["raters"] == 2


def test_a_minus_is_a_label_beside_a_plus(agreement):
    result = agreement("item,a,b\n1,+,-\n2,-,-\n3,+,+\n")
    assert (result["ratings"], result["agreement"]["observed"]["value"]) == (6, pytest.approx(2 / 3))


def test_a_key_can_be_the_judge(agreement, tmp_path):
    (tmp_path / "key.csv").write_text(table("item,truth", [(n, n % 2) for n in range(30)]))
    people = table("item,a,b,c", [(n, n % 2, n % 2, n % 2) for n in range(30)])
    assert agreement(people, "--judge", tmp_path / "key.csv")["alt_test"]["advantage_probability"] == 1
