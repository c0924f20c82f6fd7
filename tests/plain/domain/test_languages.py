import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.domain.diffs import differences
from annotation.domain.errors import Refusal
from annotation.domain.fluency import own_code, read_languages, spelled
from annotation.domain.languages import direction_of
from annotation.stats.means import mean_score


def test_direction_follows_the_script():
    assert {direction_of(code) for code in ("ar", "he", "fa-IR", "ur", "dv", "ckb", "ms-Arab", "pa-Arab")} == {"rtl"}
    assert {direction_of(code) for code in ("en", "zh-Hans", "ms", "ar-Latn", "qqq")} == {"auto"}


def test_languages_are_read_with_their_qualification():
    languages = read_languages(["DE:Native, ms : 7", "zh_hans"])
    assert languages == {"de": "native", "ms": 7, "zh-Hans": None} == read_languages([spelled(languages)])


@pytest.mark.parametrize("entry", ["de:0", "de:100", "de:fluent", "de:٣", "German", ":native"])
def test_a_language_that_cannot_be_read_is_refused(entry):
    with pytest.raises(Refusal):
        read_languages([entry])


def test_a_language_covers_its_variants_but_not_its_siblings():
    spoken = {"de": None, "zh-Hans": None}
    assert [own_code(spoken, code) for code in ("de-CH", "zh", "zh-Hant", "del")] == ["de", "zh-Hans", None, None]


@given(*[st.text("ab 猫犬\n", max_size=20)] * 2)
def test_differences_add_up_to_both_texts(before, after):
    stretches = list(differences(before, after))
    assert "".join(text for kind, text in stretches if kind != "added") == before
    assert "".join(text for kind, text in stretches if kind != "removed") == after


def test_text_without_spaces_differs_by_the_character():
    assert list(differences("猫の声", "犬の声")) == [("removed", "猫"), ("added", "犬"), ("same", "の声")]


def test_a_mean_score_has_a_t_interval_cut_to_what_a_score_can_be():
    # SE = sd / 2 = 1.19024, and t on 3 degrees of freedom is 3.18245.
    mean = mean_score([0, 0, 1, 5], range(4), least=0)
    assert (mean.value, mean.low, mean.high) == (1.5, 0, pytest.approx(5.28787, abs=1e-4))
    assert mean_score([1, 5], ["same", "same"]).low is None
