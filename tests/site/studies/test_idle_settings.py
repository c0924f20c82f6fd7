"""A study's setting does what it says, or is refused."""

from collections import Counter

import pytest
from django.core.management import CommandError

from annotation.models import Study, Unit
from tests.site.helpers.driving import Annotator, add_study, command, status
from tests.support.files import earmark_record
from tests.support.pictured import pictured_record

SILENT = [earmark_record(0, turns=[{"text": "Question 0?"}])]
ONE_PICTURE = [earmark_record(0, options=[{"text": "right", "media": ["a.png"]}, {"text": "wrong"}])]
FINNISH = [earmark_record(0, language="fi")]


def grouped(groups, size):
    return [earmark_record(n, group=f"g{n // size}") for n in range(groups * size)]


@pytest.mark.parametrize("kind", ["baseline", "item-review"])
def test_one_direction_asks_one_item_of_each_group_in_any_format(imported, kind):
    imported([*grouped(3, 3), earmark_record(9)])
    made = command("study", "s", "--benchmark=b", f"--kind={kind}", "--answers=2", "--set=directions=one")
    assert (made["units"], made["people_needed"]) == (4, 2)
    assert Counter(Unit.objects.values_list("item__group", flat=True)) == {"g0": 1, "g1": 1, "g2": 1, "": 1}


def test_the_item_that_was_asked_does_not_validate_the_rest_of_a_plain_group(study, admin):
    study(grouped(1, 2), 1, "--set=directions=one")
    Annotator("a").finish()
    assert sorted([status(0), status(1)]) == ["not-reviewed", "validated"]
    assert "only one item was asked" in admin.get("/studies/s/paper/").text


@pytest.mark.parametrize(
    ("records", "kind", "flags", "cause"),
    [
        (2, "baseline", "--set=directions=one", "no two of these items are in one group"),
        (2, "item-review", "--set=directions=one", "no two of these items are in one group"),
        (2, "baseline", "--set=turns=stepwise", "more than one turn"),
        (2, "baseline", "--set=turns=forward", "more than one turn"),
        (2, "baseline", "--set=options=4", "more than 4 options"),
        (2, "baseline", "--set=inputs=audio", "an image to withhold"),
        (SILENT, "baseline", "--set=inputs=images", "a clip to withhold"),
        (SILENT, "baseline", "--set=inputs=none", "a clip or an image to withhold"),
        (2, "baseline", "--set=inputs=none --set=listen=full", "no clip is played"),
        (2, "baseline", "--set=inputs=none --set=waveform=hide", "no clip is played"),
        (SILENT, "item-review", "--set=waveform=hide", "no clip is played"),
        (FINNISH, "baseline", "--set=shuffle=yes", "options that Earmark can move"),
        (ONE_PICTURE, "image", "--set=blind=yes", "images on two different options"),
        (6, "baseline", "--only=task=sound --sample=1 --stratify=task", "the same value"),
    ],
)
def test_a_setting_that_can_have_no_effect_is_refused(imported, records, kind, flags, cause):
    imported(records)
    with pytest.raises(CommandError, match=f"would have no effect.*{cause}"):
        command("study", "s", "--benchmark=b", f"--kind={kind}", *flags.split())
    assert not Study.every.exists()


def test_a_setting_is_taken_if_it_has_an_effect_on_one_item(imported):
    imported([*ONE_PICTURE, earmark_record(1, turns=[{"text": "First"}, {"text": "Second"}])])
    assert add_study("s", 1, "--set=turns=forward", "--set=inputs=audio", "--set=options=2")["units"] == 2


def test_blind_matching_is_taken_where_there_are_images_to_match(imported):
    imported([pictured_record(0)])
    assert command("study", "s", "--benchmark=b", "--kind=image", "--set=blind=yes")["units"] == 1


def test_the_form_refuses_a_choice_with_no_effect_but_not_a_default(imported, admin):
    imported(2)
    form = {"name": "s", "answers": 1, "seed": 1, "listen": "full", "shuffle": "yes", "inputs": "none"}
    refused = admin.post("/benchmarks/b/new-study/", form | {"turns": "stepwise"})
    assert list(refused.context["form"].errors) == ["turns"]
    assert admin.post("/benchmarks/b/new-study/", form).status_code == 302


def test_the_methods_paragraph_claims_no_setting_that_did_nothing(imported, admin):
    imported(1)
    command("study", "s", "--benchmark=b", "--kind=baseline", "--answers=1", "--set=inputs=none")
    # Version 0.1.0 took any setting.
    Study.objects.update(settings=Study.objects.get().settings | {"turns": "stepwise", "waveform": "hide"})
    Annotator("a").finish()
    text = admin.get("/studies/s/paper/").text
    assert "the question alone" in text
    assert [claim for claim in ("heard in full", "Waveforms", "at a time") if claim in text] == []
