"""Every screen, held to inspection.py. With SCREENSHOTS naming a folder, two pictures of each are left there."""

import json
import re
import zipfile
from pathlib import Path
from uuid import uuid4

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotation.media.headphone_check import right_answer
from annotation.templatetags.help import GUIDES
from annotation.web.urls import urlpatterns
from tests.browser import stage
from tests.browser.conftest import AnnotatorPage
from tests.browser.inspection import faults
from tests.browser.tour import Tour
from tests.support.endpoints.mock_server import MockServer, chat
from tests.support.files import earmark_record, mmau_record, png_bytes, put_media, write_benchmark, zip_bytes, zip_of
from tests.support.languages import ANIMAL, MUSIC, translated_record
from tests.support.layouts import as_csv
from tests.support.pictured import pictured_record
from tests.support.recipes.copied_clips import write_with_copies
from tests.support.recipes.corpora import SOURCES
from tests.support.resident import Resident

TEMPLATES = Path(__file__).parents[2] / "templates"
DEMO = "/benchmarks/demo"
# They answer GET with a file, a fragment or a redirect.
NOT_PAGES = {
    *(
        "health",
        "asset",
        "seat-media",
        "attachment",
        "model-call-image",
        "no-audio-score",
        "job-media",
        "check-sound",
        "images-to-regenerate",
    ),
    *("glossaries", "job-file"),
}
WALKS = []


def walk(function):
    WALKS.append(function)
    return function


@pytest.fixture(scope="module")
def tour(chromium, tmp_path_factory):
    with Resident(tmp_path_factory.mktemp("stage"), demo=True).staying() as site:
        site.url = site.call(stage.open_stage)
        yield Tour(chromium, site)


def item(site, source_id):
    [(number,)] = site.query(f"SELECT id FROM annotation_item WHERE source_id = '{source_id}' ORDER BY id DESC LIMIT 1")
    return f"/items/{number}"


def seat(tour, study, *options, name="Reader"):
    tour.enter(tour.site.run("invite", study, name, *options)["link"])
    return AnnotatorPage(tour.page)


def new_study(site, name, records, *options):
    site.run("import", write_benchmark(site.folder / name, records), "--name", name)
    site.run("study", name, "--benchmark", name, *options)


@walk
def an_empty_installation(tour, page, site):
    with Resident(site.folder / "empty").staying() as empty:
        address = empty.call(stage.open_stage)
        tour.enter(empty.run("signin")["link"])
        for path in ("/", "/jobs/", "/backup/"):
            tour.see(address + path, f"empty {path}")
        empty.run("import", write_benchmark(empty.folder / "new", 2), "--name=new")
        for path in ("", "studies/", "translations/", "images/", "disputes/", "models/", "people/"):
            tour.see(f"{address}/benchmarks/new/{path}", f"empty benchmark {path}")
        empty.run("study", "new", "--benchmark=new", "--kind=baseline")
        for path in ("", "agreement/"):
            tour.see(f"{address}/studies/new/{path}", f"empty study {path}")


@walk
def signing_in_and_errors(tour, page, site):
    tour.see("/", "signed out")
    tour.open("/sign-in/")
    for field in page.locator("main .field input").all():
        field.fill("mistaken")
    tour.press("Sign in")
    tour.look("sign in by password")
    tour.see(site.run("signin")["link"], "sign in by link")
    tour.see(site.run("invite", "demo-baseline", "Invited")["link"], "invitation")
    tour.see("/nothing/", "not found", 404)
    tour.see("/crowd/any/?" + "a&" * 1001, "bad request", 400)
    tour.see("/fault/bug/", "server error", 500)
    tour.see("/fault/outage/", "outage", 503)


@walk
def the_manual(tour, page, site):
    for path in ("?q=gold+item", "tutorial/first-study", "annotators/ja"):
        tour.see(f"/help/{path}")


@walk
def the_installation(tour, page, site):
    tour.sign_in()
    tour.see("/", "home")
    for path in ("/import/", "/log/", "/backup/", "/access/password/", "/api/v1/docs/"):
        tour.see(path)
    site.run("token")
    tour.open("/access/")
    page.locator("main input[name=name]").fill("second")
    tour.press("Add an admin")
    tour.look("access")
    tour.open("/")
    tour.press("Measure agreement in a ratings file", "link")
    (site.folder / "r.csv").write_text("item,a,b\n1,1,1\n2,2,3\n3,3,3\n4,1,2\n")
    page.get_by_label("Ratings", exact=True).set_input_files(site.folder / "r.csv")
    page.get_by_label("Kind of rating").select_option("ordinal")
    tour.press("Compute agreement")
    expect(page.get_by_role("rowheader", name="Gwet's AC2")).to_be_visible()
    tour.look("agreement of a file")


@walk
def a_benchmark(tour, page, site):
    tour.sign_in()
    for path in ("", "studies/", "disputes/", "export/", "add-media/", "paper/", "log/?action=import", "delete/"):
        tour.see(f"{DEMO}/{path}")
    tour.see(f"{DEMO}/sources/")
    for kind in ("baseline", "item-review", "translation", "image", "rating", "marking", "judge-audit"):
        tour.open(f"{DEMO}/new-study/?kind={kind}")
        expect(page.locator("#outlook")).not_to_contain_text("Working out")
        if kind == "judge-audit":
            expect(page.locator("#outlook")).to_contain_text("Judge said correct")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        tour.look(f"new study {kind}")
    tour.open(f"{DEMO}/people/")
    page.get_by_label("Names").fill("Newcomer")
    tour.press("Make links")
    tour.look("people")
    tour.open(f"{DEMO}/items/")
    page.locator(".item-row [type=checkbox]").first.check()
    tour.look("items")
    for path in ("items/change/?action=tag&status=validated", "items/split/"):
        tour.see(f"{DEMO}/{path}")
    site.run("import", write_with_copies(site.folder / "copied", [1, 1], ["train", "test"]), "--name=copied")
    site.run("duplicates", "copied")
    tour.see("/benchmarks/copied/duplicates/")
    for path in ("", "edit/", "decide/"):
        tour.see(f"{item(site, 'demo-19')}/{path}", f"item {path}")
    tour.see(f"{item(site, 'demo-20')}/", "item with a warning")
    tour.see(f"{DEMO}/images/")
    tour.see(f"{DEMO}/images/upload/")
    new_images = {"demo-33__A.png": png_bytes("new"), "stray.png": png_bytes()}
    (site.folder / "new.zip").write_bytes(zip_bytes(new_images))
    page.get_by_label("Zip of new images").set_input_files(site.folder / "new.zip")
    tour.press("Upload")
    tour.run_job()
    tour.look("images to apply")
    tour.press("Cancel")
    tour.see(f"{item(site, 'demo-33')}/images/", "item's images")


@walk
def models(tour, page, site):
    tour.sign_in()
    for path in ("models/?by=skill", "models/items/", "models/add/", "suspects/", "no-audio/"):
        tour.see(f"{DEMO}/{path}")
    [(run,)] = site.query("SELECT id FROM annotation_run WHERE name = 'Wordy'")
    for path in ("", "outputs/?show=differing", "missing/"):
        tour.see(f"/runs/{run}/{path}", f"run {path}")


@walk
def studies(tour, page, site):
    tour.sign_in()
    for kind in ("baseline", "translations", "images", "audit"):
        tour.see(f"/studies/demo-{kind}/")
    for path in ("", "compared/?show=disagreements"):
        tour.see(f"/studies/demo-comparison/{path}")
    for path in ("models/preferences/", "models/preferences/add/", "new-study/?kind=comparison"):
        tour.see(f"{DEMO}/{path}")
    tour.see("/studies/demo-audit/outputs/")
    tour.see("/studies/demo-rating/")
    tour.see("/studies/demo-rating/scores/")
    for path in ("items/", "settings/", "routes/", "delete/"):
        tour.see(f"/studies/demo-baseline/{path}")
    for path in ("agreement/pairs/", "annotators/", "paper/", "agreement/"):
        tour.see(f"/studies/demo-three-options/{path}")
    with page.expect_navigation():
        page.locator("#pairs td a").last.click()
    expect(page.get_by_role("heading", name="Their answers")).to_be_visible()
    tour.look("agreement of a pair")
    for path in ("safeguards/", "questionnaire/", "known-items/", "time/", "crowd/"):
        tour.see(f"/studies/demo-crowd/{path}")
    tour.press(re.compile("Make (the|a new) link"))
    tour.look("open link")


@walk
def tables_for_a_paper(tour, page, site):
    tour.sign_in()
    tour.open(f"{DEMO}/models/")
    tour.press("Make a table for a paper", "link")
    tour.look("table of results")
    page.get_by_label("Divide each column by").select_option("variant")
    expect(page.get_by_role("columnheader", name="Plain").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download LaTeX").click()
    assert "& Plain &" in Path(download.value.path()).read_text()
    tour.press("Statistics of the items", "link")
    tour.look("statistics of the items")


@walk
def a_large_study(tour, page, site):
    tour.sign_in()
    status, usual = page.locator("#pending [role=status]"), site.call(stage.set_large, 0)
    try:
        site.call(stage.set_busy, True)
        try:
            with page.expect_response(lambda reply: reply.status == 204):
                tour.open("/studies/demo-baseline/")
            expect(status).to_contain_text(re.compile(r"Computing the figures from \d+ answers"))
            tour.look("figures pending")
        finally:
            site.call(stage.set_busy, False)
        expect(status).to_have_text("The figures are ready.")
        page.get_by_label("Tag", exact=True).select_option("")
        expect(page.get_by_role("region", name="Figures by tag")).to_have_count(0)

        of_a_study = ("", "annotators/", "paper/", "time/", "agreement/items/", "agreement/pairs/")
        of_a_benchmark = ("models/", "models/items/", "suspects/", "no-audio/", "paper/")
        shown = "[...document.querySelectorAll('main > :not(#pending)')].map(each => each.innerText)"
        for path in [f"/studies/demo-baseline/{p}" for p in of_a_study] + [f"{DEMO}/{p}" for p in of_a_benchmark]:
            tour.open(f"{path}?whole=1")
            whole = page.evaluate(shown)
            tour.open(path)
            expect(status).to_have_text("The figures are ready.")
            assert page.evaluate(shown) == whole, path

        tour.open(f"{DEMO}/")
        expect(page.get_by_text("without hearing the audio. Random guessing would score")).to_be_visible()

        tour.open("/studies/demo-baseline/?by=nothing")
        expect(page.get_by_role("alert")).to_contain_text(re.compile("could not be loaded.*nothing"))
        page.route(
            "**/time/", lambda route: route.continue_() if route.request.is_navigation_request() else route.abort()
        )
        tour.open("/studies/demo-baseline/time/")
        expect(page.get_by_role("alert")).to_contain_text("The server did not answer.")
        tour.press("Try again", "link")
        expect(page.get_by_role("heading", name="How the time is counted")).to_be_visible()
    finally:
        site.call(stage.set_large, usual)


@walk
def long_requests(tour, page, site):
    tour.sign_in()
    usual = site.call(stage.set_longest_request, 0)
    try:
        tour.open(f"{DEMO}/paper/?whole=1&download=zip")
        tour.look("long request under way")
        tour.run_job()
        tour.look("long request's file")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download it").click()
        assert zipfile.is_zipfile(download.value.path())

        tour.open(f"{DEMO}/new-study/")
        page.get_by_label("Sample size", exact=True).fill("2")
        button = page.get_by_role("button", name="Work out the plan in a new tab")
        expect(button).to_have_attribute("value", re.compile("sample=2"))
        tour.look("plan on request")
        button.evaluate("button => button.form.target = ''")
        tour.press("Work out the plan in a new tab")
        tour.run_job()
        expect(page.locator("main")).to_contain_text("on 2 items")
        tour.look("plan by a job")
    finally:
        site.call(stage.set_longest_request, usual)


@walk
def translations(tour, page, site):
    tour.sign_in()
    for path in ("translations/", "translations/list/?finding=any", "translations/download/", "glossary/de/"):
        tour.see(f"{DEMO}/{path}")
    tour.open(f"{DEMO}/translations/list/?finding=any")
    tour.press(re.compile(r"Item \d+ · "), "link")
    tour.look("translation")
    tour.see(f"{DEMO}/translations/upload/")
    rows = [
        {"id": name, "question_ar": ANIMAL["ar"][0], "choices_ar": "|".join([*ANIMAL["ar"][1:], "حصان"])}
        for name in ("demo-01", "lost")
    ]
    (site.folder / "ar.csv").write_bytes(as_csv(rows))
    page.get_by_label("File of translations").set_input_files(site.folder / "ar.csv")
    page.get_by_label("Show what would change").check()
    tour.press("Upload")
    tour.run_job()
    tour.look("translations to apply")
    tour.press("Apply")
    tour.run_job()
    tour.look("translations applied")
    tour.see(f"{DEMO}/glossary/ar/", "empty glossary")


@walk
def importing_and_jobs(tour, page, site):
    tour.sign_in()

    def upload(path, file, button="Import"):
        tour.open(path)
        page.get_by_label("Benchmark file").set_input_files(file)
        tour.press(button)

    (site.folder / "torn.json").write_text('[{"id": ')
    upload("/import/", site.folder / "torn.json")
    tour.look("job waiting")
    tour.run_job()
    tour.look("job failed")

    upload("/import/", Path(__file__).parents[1] / "cases/code-pages/turkish-cp1254.csv")
    tour.run_job()
    tour.look("encodings")
    page.get_by_label("Bağlama").check()
    tour.press("Continue")
    tour.run_job()
    expect(page.get_by_text("Kurbağa")).to_be_visible()
    tour.open("/agreement/")
    (site.folder / "ratings.csv").write_bytes("item,rater,label\n1,a,Kočka\n1,b,Včela\n".encode("cp1250"))
    page.get_by_label("Ratings", exact=True).set_input_files(site.folder / "ratings.csv")
    tour.press("Compute agreement")
    tour.look("encodings in a form")

    rows = [
        {"Wording": f"Which note ends take {n}?", "File": f"{n}.wav", "A": "G", "B": "C", "Answer": "G"} for n in "12"
    ]
    put_media(site.folder / "table", [row["File"] for row in rows])
    (site.folder / "table/notes.csv").write_bytes(as_csv(rows))
    (site.folder / "notes.zip").write_bytes(zip_of(site.folder / "table"))
    upload("/import/", site.folder / "notes.zip")
    tour.run_job()
    page.get_by_label("Wording").select_option("question")
    tour.press("Preview")
    tour.run_job()
    tour.look("columns")

    site.run("import", write_benchmark(site.folder / "old", [mmau_record(n) for n in (50, 51, 52)]), "--name=versions")
    tour.open("/benchmarks/versions/export/")
    tour.press("Skip question review")
    site.run("release", "versions")
    tour.open(f"{item(site, 'item-50')}/edit/")
    page.get_by_label("Question").fill("Which sound is first?")
    page.get_by_label("Reason").fill("Clearer")
    tour.press("Save")
    records = [mmau_record(50, question="What comes first?"), mmau_record(51, answer="odd 51"), mmau_record(53)]
    upload("/benchmarks/versions/new-version/", write_benchmark(site.folder / "new", records, media=False), "Compare")
    tour.run_job()
    tour.look("changes of a version")
    tour.press("Apply this version")
    tour.run_job()
    tour.look("job done")
    tour.press("Settle the conflicts", "link")
    tour.look("new version with a clash")
    site.run("release", "versions")
    for path in ("releases/", "releases/2/", "releases/2/datasheet/", "export/"):
        tour.see(f"/benchmarks/versions/{path}")
    tour.see("/jobs/")


@walk
def building(tour, page, site):
    tour.sign_in()
    tour.see(f"{DEMO}/build/?recipe=degradations", "build more")
    tour.see("/build/?recipe=pick-clip", "build")
    (site.folder / "corpus.zip").write_bytes(zip_of(SOURCES["pick-clip"](site.folder / "corpus").parent))
    page.get_by_label("Name", exact=True).fill("built")
    page.get_by_label("Table of clips").set_input_files(site.folder / "corpus.zip")
    tour.press("Preview")
    tour.run_job()
    tour.look("sample of a build")
    tour.press("Cancel")
    site.run(
        "build",
        "degradations",
        SOURCES["degradations"](site.folder / "clean"),
        "--name=built",
        "--count=1",
        "--set=types=noise",
    )
    tour.see(item(site, "degradations-00001"), "built item")


@walk
def calling_a_model(tour, page, site):
    def judge(seen):
        return (
            chat("It picks", "length")
            if "Question 5" in seen.text
            else {"reasoning": "Simulated", "verdict": "correct"}
        )

    site.run("import", write_benchmark(site.folder / "judged", 7, media=False), "--name=judged")
    (site.folder / "replies.csv").write_bytes(as_csv([{"id": f"item-{n}", "reply": "A"} for n in range(7)]))
    site.run("outputs", "judged", site.folder / "replies.csv", "--name=simulated")
    tour.sign_in()
    with MockServer(judge) as server:
        tour.open("/endpoints/")
        tour.press("Add an endpoint", "link")
        for name, value in {"name": "judge", "model": "simulated-judge", "url": server.url}.items():
            page.locator(f"main [name={name}]").fill(value)
        page.get_by_label("Who may use it").select_option("chosen")
        page.get_by_label("judged", exact=True).check()
        page.get_by_text("Prices and budget").click()
        page.get_by_label("Input price").fill("2.5")
        tour.look("new endpoint")
        tour.press("Save")
        tour.press("Test judge")
        expect(page.get_by_text("The test of judge worked")).to_be_visible()
        tour.look("endpoints")
        tour.see("/endpoints/judge/")
        tour.open("/benchmarks/judged/model-tasks/judge/")
        tour.press("Show what will be sent")
        expect(page.get_by_text("7 calls will go to simulated-judge")).to_be_visible()
        page.locator("summary", has_text="Prompt").click()
        tour.look("start of a model task")
        tour.press("Try five items first")
        tour.run_job()
        tour.look("trial of a model task")
        tour.press("Start the whole job")
        tour.look("model task waiting")
        tour.press("Cancel the job")
        tour.press("Continue the job")
        tour.run_job()
        expect(page.get_by_text("has 6 verdicts")).to_be_visible()
        tour.look("model task done")


@walk
def a_baseline(tour, page, site):
    clips = [{"media": [f"{n}.wav"]} for n in range(5)]
    record = earmark_record(0, turns=[{"text": "Which is most like this?", "media": ["r.wav"]}], options=clips)
    new_study(site, "clips", [record], "--kind=baseline", "--answers=1")
    seat(tour, "clips")
    tour.look("annotator with six clips")
    tour.enter(site.run("invite", "clips", "Latecomer")["link"])
    expect(page.get_by_text("Other people are working on the remaining items")).to_be_visible()
    tour.look("annotator waiting")
    for state in ("paused", "closed"):
        site.call(stage.set_state, "clips", state)
        page.reload()
        expect(page.get_by_text(f"This study is {state}")).to_be_visible()
        tour.look(f"annotator {state}")

    site.run("study", "plain", "--benchmark=demo", "--kind=baseline", "--answers=1", "--sample=1")
    tour.enter(site.run("invite", "plain", "Listener")["link"])
    expect(page.locator("#instructions")).to_be_visible()
    tour.look("instructions")
    annotator = AnnotatorPage(page)
    annotator.press("1", "Enter")
    expect(annotator.alert).to_contain_text("Listen to every clip")
    annotator.press("f")
    tour.look("annotator of a baseline")
    page.keyboard.type("Too quiet")
    annotator.press("Enter")
    annotator.send("s")
    expect(page.get_by_text("You have finished")).to_be_visible()
    tour.look("annotator finished")
    site.run("study", "another", "--benchmark=demo", "--kind=baseline", "--sample=2")
    site.run("invite", "another", "Listener")
    tour.enter(site.run("invite", "demo-baseline", "Listener")["link"])
    tour.see("/", "home of an annotator")


@walk
def open_ended_items(tour, page, site):
    records = [earmark_record(n, options=[], answer=None, reference="A dog") for n in range(2)]
    new_study(site, "typed", records, "--kind=baseline", "--answers=1", "--set=listen=none")
    tour.enter(site.run("invite", "typed", "Typist")["link"])
    page.get_by_role("button", name="Continue").click()
    typist = AnnotatorPage(page, has_instructions=False)
    tour.look("annotator of an open-ended item")
    for _ in records:
        page.get_by_label("Type your answer").fill("A puppy")
        typist.send()
    site.run("collect", "typed")
    site.run("study", "marked", "--benchmark=typed", "--kind=marking", "--run=typed-answers")
    site.run("safeguards", "marked", "--gold=item-0", "--run=typed-answers", "--answer=verdict=correct")
    marker = seat(tour, "marked")
    tour.look("marker of a typed answer")
    marker.send("1")
    tour.sign_in()
    for path in ("typed/", "marked/", "marked/known-answer/"):
        tour.see(f"/studies/{path}")
    tour.see("/studies/marked/known-answer/?item=item-0")


@walk
def the_other_kinds(tour, page, site):
    new_study(site, "reviewed", 1, "--kind=item-review", "--set=listen=none")
    annotator = seat(tour, "reviewed")
    annotator.press("1")
    tour.look("annotator of a review")
    annotator.send()
    for key, verdict in (("x", "rejecting"), ("e", "editing")):
        annotator.press(key)
        tour.look(f"annotator of a review, {verdict}")
    page.keyboard.type(" Listen closely.")
    annotator.press("Escape")
    annotator.send()
    tour.sign_in()
    tour.see("/studies/reviewed/")
    tour.open("/benchmarks/reviewed/items/")
    tour.press("Question 0?", "link")
    tour.look("item with a review")

    rows = ["Jazz wird auf 2 Instrumenten gespielt?", "A piano", *MUSIC["de"][2:]]
    new_study(site, "german", [translated_record(0, MUSIC, pictured=True, de=rows)], "--kind=translation")
    annotator = seat(tour, "german", "--language=de:native")
    tour.look("annotator of a translation")
    annotator.press("m", "4", "j")
    expect(page.locator("#error-dialog")).to_be_visible()
    tour.look("annotator of a translation, marking an error")

    new_study(site, "pictures", [pictured_record(0)], "--kind=image", "--set=blind=yes")
    annotator = seat(tour, "pictures")
    annotator.press("1", "2", "3")
    tour.look("annotator of images, matching")
    annotator.press("4")
    annotator.send()
    annotator.press("2", "b")
    tour.look("annotator of images, marking")
    annotator.press("z")
    expect(page.locator(".image-zoom")).to_be_visible()
    tour.look("annotator of images, enlarged")

    seat(tour, "demo-audit", name="Auditor")
    tour.look("annotator of an audit")

    seat(tour, "demo-rating", name="Rater")
    tour.look("annotator of a rating")
    seat(tour, "demo-comparison", name="Comparer")
    tour.look("annotator of a comparison")


@walk
def a_crowd(tour, page, site):
    new_study(site, "listening", 3, "--kind=baseline", "--set=listen=none")
    (consent := site.folder / "consent.md").write_text("We store your **answers**.\n\n- You can stop at any time.")
    rules = [f"--consent={consent}", "--question=hearing", "--headphone-attempts=2", "--cap=1"]
    site.run("safeguards", "listening", *rules, "--practice=item-0", "--explain=item-0=Listen for the **low** tone.")
    tour.see("/crowd/mistaken/", "crowd, wrong link", 404)
    tour.see(site.run("crowd", "listening")["link"].partition("?")[0] + "?PROLIFIC_PID=" + "a" * 24, "crowd, entering")
    tour.press("Begin")
    expect(page.get_by_text("You can stop at any time")).to_be_visible()
    tour.look("consent")
    tour.press("I do not agree")
    tour.look("consent declined")
    tour.press("Read the text again")
    tour.press("I agree")
    page.get_by_label("Prefer not to say").check()
    tour.look("questionnaire")
    tour.press("Continue")
    tour.look("headphones, volume")
    page.keyboard.press("Enter")
    page.keyboard.press("1")
    tour.look("headphones, tones")
    # Listening takes 35 s, and test_crowd_way.py does it.
    [(trials,)] = site.query("SELECT trials FROM annotation_headphoneattempt ORDER BY rowid DESC LIMIT 1")
    page.evaluate(
        "replies => { replies.forEach((reply, n) => check[`trial-${n + 1}`].value = reply); check.submit() }",
        [str(right_answer(trial)) for trial in json.loads(trials)],
    )
    annotator = AnnotatorPage(page)
    tour.look("practice")
    annotator.choose("wrong")
    annotator.press("Enter")
    expect(page.locator("#feedback")).to_contain_text("Listen for the low tone.")
    tour.look("practice, feedback")
    annotator.press("Enter")
    expect(page.locator("#item-view")).to_be_focused()
    annotator.press("1", "Enter")
    expect(page.locator("#code")).to_be_visible()
    tour.look("completion code")


@walk
def writing_questions(tour, page, site):
    tour.sign_in()
    tour.see("/import/clips/")
    for path in ("clips/", "clips/add/", "items/add/", "new-study/?kind=writing"):
        tour.see(f"/benchmarks/demo-from-clips/{path}")
    for path in ("", "questions/", "wanted/", "suggestions/", "known-items/"):
        tour.see(f"/studies/demo-writing/{path}")
    seat(tour, "demo-writing")
    page.get_by_label("Question", exact=False).and_(page.locator("textarea")).fill("Is the first sound a knock?")
    page.get_by_label("Correct answer").fill("It is a knock")
    page.get_by_label("Wrong option 1").fill("No")
    expect(page.locator("[data-remarks] p")).to_have_count(2)
    tour.look("writing a question")


@pytest.mark.parametrize("walk", WALKS, ids=lambda walk: walk.__name__)
def test_the_screens_pass_axe_fit_a_phone_and_work_by_keyboard(tour, walk):
    found = tour.faults_of(walk)
    assert not found, json.dumps(found, indent=1, ensure_ascii=False)


def test_no_page_or_route_is_left_out(tour):
    for each in WALKS:
        tour.faults_of(each)
    sources = {str(file.relative_to(TEMPLATES)): file.read_text() for file in TEMPLATES.rglob("*.html")}
    parents = {name: re.findall(r"{% extends \"?([^\" ]+)", source) for name, source in sources.items()}

    def is_page(name):
        return name == "common/shell.html" or name not in sources or any(map(is_page, parents[name]))

    assert sorted(set(filter(is_page, sources)) - tour.templates) == []

    def answers_get(route):
        values = {"IntConverter": 1, "UUIDConverter": uuid4()}
        given = {name: values.get(type(each).__name__, "a") for name, each in route.pattern.converters.items()}
        return tour.site.request(reverse(route.name, kwargs=given)).status != 405

    routes = [route for feature in urlpatterns for route in feature.url_patterns]
    assert {route.name for route in routes if route.name not in tour.routes and answers_get(route)} == NOT_PAGES
    unguided = {route.name for route in routes if route.name not in GUIDES and answers_get(route)}
    assert unguided - NOT_PAGES == {"manual", "help"}


@pytest.mark.parametrize(
    ("markup", "fault"),
    [
        ("<input>", "label"),
        ("<style>@media (prefers-color-scheme: dark) { h1 { color: #eee } }</style>", "dark: color-contrast"),
        ("<p style='width: 400px'>Wide</p>", "phone: html scrolls sideways"),
        ("<button style='outline: none'>Go</button>", "no visible focus"),
        ("<button>Go</button><p style='position: fixed; inset: 0'></p>", "focused out of sight"),
        ("<button tabindex=-1>Go</button>", "not reached by Tab"),
        ("<button onkeydown='event.preventDefault()'>Go</button>", "Tab is trapped"),
    ],
)
def test_the_inspection_finds_what_it_is_for(chromium, markup, fault):
    with chromium.new_page() as page:
        page.set_content(f"<!doctype html><html lang=en><title>T</title><main><h1>Heading</h1>{markup}</main>")
        assert any(each.startswith(fault) for each in faults(page))
