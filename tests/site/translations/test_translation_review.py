import pytest

from annotation.models import Answer, Benchmark, Dispute, GlossaryTerm, Unit
from tests.site.helpers.driving import command, item, status
from tests.site.helpers.reviewing import Speaker, error, review_study, rows_of, state, translation
from tests.support.languages import ANIMAL, MUSIC, translated_record

COLLAPSED = ["Welches Tier ist zu hören?", "Ein Hund", "ein  hund", "Nichts davon"]


@pytest.fixture
def reviewed(imported):
    """Benchmark "b", its source taken as sound, with the translation study "t"."""

    def make(records=None, answers=1, *options):
        imported(records or [translated_record(0)])
        Benchmark.objects.update(source_is_sound=True)
        return review_study("t", answers, *options)

    return make


@pytest.fixture
def rule(admin):
    def post(ruling, language="de", expect=302, query="", **fields):
        url = f"/items/{item().pk}/translations/{language}/{query}"
        form = admin.get(url).context["form"]
        shown = {field.name: field.value() for field in form if field.value() is not None}
        reply = admin.post(url, shown | {"ruling": ruling, "reason": "Read it twice"} | fields)
        assert reply.status_code == expect, reply.context and reply.context["form"].errors
        return reply

    return post


def test_accepting_validates_that_language_alone(reviewed, exported):
    assert reviewed()["units"] == 2
    seat = Speaker("a").next()
    assert (rows_of(seat), seat["revealed"]["source"]) == (ANIMAL["de"], ANIMAL["en"])
    assert Speaker("a").review()["state"] == "finished"
    assert (state("de"), state("ja")) == ("accepted", "not-reviewed")
    assert (len(exported("language=de")), exported("language=ja")) == (1, [])


def test_a_sole_reviewers_edit_becomes_the_translation_and_can_be_taken_back(reviewed):
    reviewed()
    ann = Speaker("a")
    seat = ann.next()
    ann.edit({1: "Ein Köter"}, seat, note="More apt")
    assert (translation().options["o0"], translation().author, state()) == ("Ein Köter", "a", "accepted")
    assert translation().is_edit
    ann.review("reject", seat, errors=[error()], revise=True)
    assert (translation().options["o0"], translation().is_edit, state()) == ("Ein Hund", False, "disputed")
    assert Unit.objects.filter(language="de").count() == 1


def test_differing_edits_go_side_by_side_to_the_adjudicator(reviewed, admin, rule):
    reviewed(None, 2)
    Speaker("a").edit({1: "Ein Köter"})
    assert state() == "disputed"
    Speaker("b").edit({1: "Ein Wauwau"})
    assert (state(), state("ja"), status()) == ("disputed", "not-reviewed", "validated")
    assert Dispute.objects.get().get_absolute_url() in admin.get("/benchmarks/b/disputes/").text
    page = admin.get(translation().get_absolute_url()).text
    assert page.index("<del>Hund</del><ins>Köter</ins>") < page.index("<del>Hund</del><ins>Wauwau</ins>")
    rule("edit", query=f"?proposal={Answer.objects.latest('pk').pk}")
    assert (translation().options["o0"], state()) == ("Ein Wauwau", "accepted")
    assert command("report", "t")["stages"] == {"decided": 1, "waiting": 1}


def test_a_decision_on_a_translation_settles_nothing_else(reviewed, rule, decide):
    reviewed()
    Speaker("a").review("reject", errors=[error()], flag=True, note="Both animals are heard")
    Speaker("b", "ja").review("reject", errors=[error()])
    assert (status(), state("de"), state("ja")) == ("disputed",) * 3
    rule("keep")
    assert (status(), state("de"), state("ja")) == ("disputed", "accepted", "disputed")
    decide("keep")
    assert (status(), state("ja")) == ("validated", "disputed")


def test_a_flag_that_is_taken_back_frees_the_source(reviewed):
    reviewed()
    ann = Speaker("a")
    seat = ann.next()
    ann.review(seat=seat, flag=True, note="Odd")
    assert (status(), state()) == ("disputed", "accepted")
    ann.review(seat=seat, revise=True)
    assert (status(), state()) == ("validated", "accepted")


def test_what_is_sent_back_stays_so_until_it_is_translated_anew_and_reviewed_again(reviewed, rule):
    reviewed()
    ann = Speaker("a")
    seat = ann.next()
    ann.review(seat=seat)
    rule("send-back")
    assert (state(), ann.next()["state"]) == ("sent-back", "finished")
    rule("revise", **{"row-0": "Welches Tier hört man?"})
    assert (state(), rows_of(ann.next())[0]) == ("not-reviewed", "Welches Tier hört man?")
    ann.edit({1: "Zu spät"}, seat, revise=True)
    assert (state(), translation().options["o0"]) == ("not-reviewed", "Ein Hund")
    ann.review()
    assert state() == "accepted"
    report = command("report", "t")
    assert (report["stages"], report["replaced"]) == ({"accepted": 1, "waiting": 1}, 1)


def test_a_new_translation_settles_the_dispute_about_the_old_one_and_accepts_nothing(reviewed, rule):
    reviewed()
    Speaker("a").review("reject", errors=[error()])
    rule("revise", **{"row-1": "Ein Köter"})
    assert (state(), Dispute.objects.get().decision.ruling) == ("not-reviewed", "replaced")


def test_an_answer_to_a_translation_that_was_replaced_meanwhile_is_kept_and_not_counted(reviewed, rule):
    reviewed()
    ann = Speaker("a")
    seat = ann.next()
    rule("revise", **{"row-1": "Ein Köter"})
    assert rows_of(ann.review(seat=seat))[1] == "Ein Köter"
    assert (state(), Answer.objects.count(), command("report", "t")["surplus"]) == ("not-reviewed", 1, 1)


def test_new_source_text_makes_just_that_items_translations_stale(reviewed, edit, rule, exported):
    reviewed([translated_record(0), translated_record(1, MUSIC)])
    Speaker("a").accept_all()
    edit({"key": "o1"})
    assert state() == "accepted"
    edit({"turn-0": "Which pet can be heard?"})
    assert [state(code, n) for n in (0, 1) for code in ("de", "ja")] == ["stale", "stale", "accepted", "not-reviewed"]
    assert rows_of(Speaker("b", "ja").next()) == MUSIC["ja"]
    assert Speaker("b", "ja").review()["state"] == "finished"
    rule("keep")
    assert (state(), state("ja")) == ("accepted", "stale")


def test_a_decision_is_refused_if_the_translation_changed_meanwhile_or_is_broken(reviewed, rule):
    reviewed([translated_record(0, de=COLLAPSED)])
    rule("keep", expect=400)
    Speaker("a").review("reject", errors=[error()])
    assert "Someone changed this translation" in rule("edit", expect=400, seen=0, **{"row-2": "Eine Katze"}).text
    rule("keep", expect=400)
    assert (state(), translation().number) == ("disputed", 1)


@pytest.mark.parametrize(
    ("rows", "mended"),
    [(COLLAPSED, {2: "Eine Katze"}), (ANIMAL["de"][:3], {3: "Nichts davon"}), ([*ANIMAL["de"], "Eine Kuh"], {})],
    ids=["collapsed", "one short", "one over"],
)
def test_a_structural_fault_blocks_approval_until_it_is_mended(reviewed, exported, rows, mended):
    reviewed([translated_record(0, de=rows)])
    ann = Speaker("a")
    assert (state(), ann.next()["checks"]["findings"][0]["blocks"]) == ("blocked", True)
    ann.review(expect=400)
    ann.edit(mended)
    assert [option["text"] for option in exported("language=de")[0]["options"]] == ANIMAL["de"][1:]


@pytest.mark.parametrize(
    "body",
    [
        {"verdict": "fine"},
        {"verdict": "reject"},
        {"verdict": "edit", "rows": ANIMAL["de"]},
        {"verdict": "edit", "rows": COLLAPSED},
        {"verdict": "edit", "rows": ["a", "b"]},
        {"verdict": "edit", "rows": ["a\0", "b", "c", "d"]},
        {"verdict": "edit"},
        {"rows": ["Anders?", *ANIMAL["de"][1:]]},
        {"errors": [error()]},
        {"errors": [error(severity="minor", end=99)]},
        {"errors": [error(severity="minor", row=4)]},
        {"errors": [error(severity=["minor"])]},
        {"errors": [error("taste", "minor")]},
        {"verdict": "reject", "errors": [error(), error("non-translation")]},
        {"ratings": {"fluency": 6}},
        {"ratings": {"fluency": True}},
        {"ratings": {"beauty": 3}},
        {"dismissed": ["option-count"]},
    ],
)
def test_a_malformed_review_is_refused_and_stores_nothing(reviewed, body):
    reviewed()
    assert Speaker("a").review(expect=400, **body)["detail"]
    assert not Answer.objects.exists()


def test_a_study_can_require_a_mark_with_every_edit(reviewed):
    reviewed(None, 1, "--set=marking=required")
    Speaker("a").edit({1: "Ein Köter"}, expect=400)
    Speaker("a").edit({1: "Ein Köter"}, errors=[error(row=1, start=4, end=8)])
    assert Answer.objects.get().data["form"]["errors"][0]["text"] == "Hund"


def test_checks_and_glossary_follow_the_typing(reviewed):
    reviewed()
    GlossaryTerm.objects.create(benchmark=item().benchmark, language="de", rule="required", source="dog", target="Hund")
    ann = Speaker("a")
    seat = ann.next()
    assert (seat["checks"]["findings"], seat["checks"]["terms"][0]["target"]) == ([], "Hund")
    typed = ann.check(seat, ["Welches Tier ist zu hören?", "Eine Katze", "Eine Katze", "Nichts davon"]).json()
    assert {"options-collapsed", "glossary"} <= {finding["id"] for finding in typed["findings"]}
    assert ann.check(seat, ["too few"]).status_code == 400
    assert Speaker("b", "ja").check(seat, None).status_code == 404


def test_a_warning_is_dismissed_once_every_reviewer_has_dismissed_it(reviewed):
    reviewed([translated_record(0, de=[ANIMAL["en"][0], *ANIMAL["de"][1:]])], 2)
    for name in "ab":
        assert "untranslated" in [finding["id"] for finding in Speaker(name).next()["checks"]["findings"]]
        Speaker(name).review(dismissed=["untranslated"])
    assert translation().findings.get(code="untranslated").is_dismissed


@pytest.mark.parametrize(("answers", "offered_to_others"), [(1, ["Keines davon"]), (2, [])])
def test_a_fix_is_offered_where_its_string_recurs_but_a_proposal_only_to_its_author(
    reviewed, answers, offered_to_others
):
    reviewed([translated_record(0), translated_record(1, MUSIC)], answers)
    ann = Speaker("a")
    assert ann.edit({3: "Keines davon"})["checks"]["offers"] == [[], [], [], ["Keines davon"]]
    ann.skip()
    other = Speaker("b")
    seats = [other.next(), other.skip()]
    assert [text for seat in seats if seat["seat"] for text in seat["checks"]["offers"][3]] == offered_to_others


def test_the_report_gives_each_language_its_figures_and_qualifications(reviewed, admin):
    reviewed([translated_record(0), translated_record(1, MUSIC)], 2)
    a, b = Speaker("a"), Speaker("b", "de:7,ja")
    a.edit({1: "X"}, errors=[error(row=1), error(row=1), error("fluency/punctuation", "minor")], ratings={"fluency": 2})
    a.review(ratings={"fluency": 5})
    seat = b.next()
    while seat["seat"]:
        is_german = seat["language"] == "de"
        seat = (
            b.review(seat=seat) if is_german else b.review("reject", seat, errors=[error("non-translation", "minor")])
        )
    german, japanese = command("report", "t")["by_language"]
    # The same error twice counts once: ((5.1 + 0) / 2 + 0) / 2.
    assert (german["mqm"]["value"], german["mqm"]["n"], japanese["mqm"]["value"]) == (pytest.approx(1.275), 2, 25)
    assert [german[f"{each}_share"]["value"] for each in ("accept", "edit", "reject")] == [0.75, 0.25, 0]
    assert (german["fluency"]["value"], german["correctness"]["value"]) == (3.5, None)
    assert german["errors"]["fluency/punctuation"] == {"minor": 1, "major": 0}
    assert german["agreement"]["observed"]["value"] == 0.5
    assert [each["qualification"] for each in german["people"] + japanese["people"]] == [
        *("native", "7 years of fluency", "fluency not stated")
    ]
    assert "7 years of fluency" in admin.get("/studies/t/").text
    listed = admin.get("/studies/t/items/?language=de&listing=fluency/punctuation")
    assert listed.context["page"].paginator.count == 1
