import pytest
from django.core.management import CommandError

from annotation.models import Answer, Dispute, Study
from tests.site.helpers.driving import Annotator, add_study, command, question, status, vote
from tests.support.files import earmark_record, mmau_record

DIALOGUE = earmark_record(0, turns=[{"text": f"Turn {n}", "media": [f"{n}.wav"]} for n in range(3)])
ILLUSTRATED = earmark_record(0, options=[{"text": word, "media": [f"{word}.png"]} for word in ("right", "wrong")])
HEARD = {"listening": [{"heard": 1}]}


def texts(seat, name="turns"):
    return [part["text"] for part in seat[name]]


@pytest.mark.parametrize(("mode", "last_turns", "first_clip"), [("stepwise", 3, 200), ("forward", 1, 404)])
def test_turns_are_revealed_one_at_a_time(study, mode, last_turns, first_clip):
    study([DIALOGUE], 1, f"--set=turns={mode}")
    ann = Annotator("a")
    first = ann.next()
    assert (texts(first), first["options"], len(first["ahead"])) == (["Turn 0"], [], 2)
    assert "Turn 1" not in str(first)
    assert ann.post(first, choice=0).status_code == 400
    second = ann.step(first).json()
    assert ann.step(first).json() == second
    last = ann.step(second).json()
    assert (len(last["turns"]), question(last), len(last["options"])) == (last_turns, "Turn 2", 3)
    assert ann.client.get(first["turns"][0]["media"][0]["url"]).status_code == first_clip
    assert ann.step(last).status_code == 400
    ann.answer("right", last)
    assert status() == "validated"


def test_each_turn_must_be_heard_and_all_the_listening_is_recorded(study):
    study([DIALOGUE], 1, "--set=turns=forward", "--set=listen=full")
    ann = Annotator("a")
    assert ann.step(ann.next()).status_code == 400
    last = ann.step(ann.step(ann.next(), **HEARD).json(), listening=[{"heard": 1, "plays": 4}]).json()
    assert ann.post(last, choice=0).status_code == 400
    ann.answer("right", last, **HEARD)
    assert [clip["plays"] for clip in Answer.objects.get().listening] == [1, 4, 1]


@pytest.mark.parametrize(
    ("inputs", "types"), [("both", {"audio", "image"}), ("audio", {"audio"}), ("images", {"image"}), ("none", set())]
)
def test_a_withheld_input_is_neither_listed_nor_served(study, inputs, types):
    study([ILLUSTRATED], 1, f"--set=inputs={inputs}")
    ann = Annotator("a")
    seat = ann.next()
    assert {media["type"] for part in seat["turns"] + seat["options"] for media in part["media"]} == types
    served = [ann.client.get(f"/media/{seat['seat']}/{slot}") for slot in range(4)]
    assert {reply["Content-Type"].split("/")[0] for reply in served if reply.status_code == 200} == types


@pytest.mark.parametrize("setting", ["inputs=none", "options=2"])
@pytest.mark.parametrize("word", ["right", None])
def test_an_altered_item_is_measured_and_neither_accepted_nor_disputed(study, setting, word):
    study(1, 1, f"--set={setting}")
    ann = Annotator("a")
    ann.answer(word or next(text for text in texts(ann.next(), "options") if not text.startswith("right")))
    assert (status(), command("report", "s")["stages"]) == ("not-reviewed", {"measured": 1})


def test_a_flag_in_such_a_study_still_disputes(study):
    study(1, 1, "--set=inputs=none")
    Annotator("a").answer("right", flag=True, note="The wording gives it away")
    assert Dispute.objects.get().reason == "flagged"


def test_items_answered_without_hearing_anything_are_listed(study, admin):
    study(2, 3, "--set=inputs=none")
    Study.objects.update(settings=Study.objects.get().settings | {"listen": "full"})
    for name, words in [("a", "right right"), ("b", "right wrong"), ("c", "wrong odd")]:
        ann = Annotator(name)
        while (seat := ann.next())["seat"]:
            ann.answer(words.split()[int(question(seat)[-2])], seat)
    assert command("report", "s")["listed"] == {"answered-without-hearing": ["item-0"]}
    assert "without hearing anything" in admin.get("/studies/s/").text
    assert [
        unit.item.source_id for unit in admin.get("/studies/s/items/?listing=answered-without-hearing").context["page"]
    ] == ["item-0"]


@pytest.mark.parametrize(("listening", "listed"), [([{"heard": 0}], ["item-0"]), ([{"heard": 0.1}], []), ([], [])])
def test_so_are_those_whose_clip_nobody_played(study, listening, listed):
    study(1, 1)
    Annotator("a").answer("right", listening=listening)
    assert command("report", "s")["listed"]["answered-without-hearing"] == listed


def test_fewer_options_keep_the_key_are_the_same_for_everyone_and_nest(imported):
    imported([mmau_record(n, choices=["right", "w", "x", "right", "y", "z"], answer="right") for n in range(12)])
    shown = {}
    for count in (2, 3):
        add_study(f"s{count}", 2, f"--set=options={count}")
        for name in "ab":
            ann = Annotator(f"{name}{count}", f"s{count}")
            while (seat := ann.next())["seat"]:
                options = sorted(texts(seat, "options"))
                assert (len(set(options)), options[0]) == (count, "right")
                assert shown.setdefault((count, question(seat)), options) == options
                ann.answer("right", seat)
        assert command("report", f"s{count}")["chance"] == pytest.approx(1 / count)
    assert all(set(shown[2, asked]) < set(shown[3, asked]) for _, asked in shown)
    assert len({tuple(options) for (count, _), options in shown.items() if count == 2}) > 1


def test_items_that_a_protocol_would_spoil_stay_out(imported):
    clips = [{"media": ["a.wav"]}, {"media": ["b.wav"]}]
    lettered = [{"text": text} for text in ("dog", "cat", "Both A and B")]
    imported([earmark_record(0), earmark_record(1, options=clips), earmark_record(2, options=lettered)])
    for setting in ("inputs=none", "options=2"):
        made = add_study(setting, 1, f"--set={setting}")
        assert (made["units"], made["unsuited"]) == (2, 1)


def test_a_study_can_be_limited_to_a_tag(imported):
    imported(6)
    assert add_study("s", 1, "--only=task=music")["units"] == 2
    vote("right")
    with pytest.raises(CommandError, match="value 'jazz'"):
        add_study("t", 1, "--only=task=jazz")


@pytest.mark.parametrize(
    ("first", "second", "is_asked"),
    [("inputs=both", "inputs=none", False), ("options=2", "options=all", False), ("inputs=none", "inputs=both", True)],
)
def test_one_form_of_an_item_must_not_give_another_away(study, first, second, is_asked):
    study(1, 1, f"--set={first}")
    Annotator("a").answer()
    add_study("t", 1, f"--set={second}")
    ann = Annotator("a", "t")
    assert command("report", "t")["people_needed"] == (0 if is_asked else 1)
    assert len(ann.finish()) == is_asked
