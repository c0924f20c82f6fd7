"""The annotator's screen in Firefox, whose media elements behave differently from Chromium's."""

import json

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.browser.conftest import new_name
from tests.support import media
from tests.support.files import earmark_record, wav_bytes, write_benchmark
from tests.support.firefox import firefox
from tests.support.programs import free_ports, wait_for
from tests.support.tls_proxy import proxy

IN_FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as started:
        yield started


class FirefoxAnnotatorPage:
    def __init__(self, browser, study, link):
        self.browser, self.study = browser, study
        browser.get(link)
        browser.find_element(By.CSS_SELECTOR, "main button").click()
        self.wait("#instructions[open]")
        self.press(Keys.ENTER)
        self.wait("#item-view:focus")

    def wait(self, selector):
        return wait_for(lambda: self.find(selector), selector, 30)[0]

    def find(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def wait_for_text(self, selector, words):
        def is_there():
            return any(words in each.text for each in self.find(selector))

        wait_for(is_there, words, 30, ignoring=(StaleElementReferenceException,))

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def media(self, expression):
        return self.browser.execute_script(f"return document.querySelector('ear-player').media.{expression}")

    def listen(self):
        self.press(Keys.SPACE)
        self.wait("ear-player.is-heard:not(.is-playing)")

    def choose(self, word):
        self.press(str(1 + [each.text.split()[0] for each in self.find(".option [data-text]")].index(word)))

    def send(self, key=Keys.ENTER):
        seat, step = (self.wait(".item-view").get_attribute(f"data-{name}") for name in ("seat", "step"))
        self.press(key)
        self.wait(f'#annotator-page[aria-busy=false]:not(:has([data-seat="{seat}"][data-step="{step}"]))')

    def assert_is_not_heard(self):
        self.press("1", Keys.ENTER)
        self.wait_for_text("#alert", "Listen to every clip")
        assert self.find("ear-player.is-heard") == []


@pytest.fixture
def seat(site, browser, tmp_path):
    def open_annotator_page(path, *options, address=site.url):
        name = new_name()
        site.run("import", path, "--name", name)
        site.run("study", name, "--benchmark", name, "--kind=baseline", "--answers=1", *options)
        return FirefoxAnnotatorPage(browser, name, f"{address}/join/{site.run('invite', name, 'a')['token']}/")

    return open_annotator_page


def with_clip(folder, name, data):
    (folder / name).write_bytes(data)
    (folder / "bench.jsonl").write_text(json.dumps(earmark_record(0, turns=[{"text": "?", "media": [name]}])))
    return folder / "bench.jsonl"


def test_an_annotator_listens_answers_goes_back_reloads_skips_and_finishes(seat, site, tmp_path):
    annotator = seat(write_benchmark(tmp_path, 3))
    annotator.assert_is_not_heard()
    annotator.listen()
    annotator.choose("wrong")
    annotator.send()
    annotator.send(Keys.BACKSPACE)
    annotator.choose("right")
    annotator.send()
    annotator.listen()
    annotator.choose("right")
    annotator.browser.refresh()
    annotator.wait_for_text(".option:has(:checked)", "right")
    annotator.send()
    annotator.press("f", "It crackles", Keys.ENTER)
    annotator.send("s")
    annotator.wait_for_text("[data-state=finished]", "all your answers are saved")
    report = site.run("report", annotator.study)
    assert (report["answers"], report["accuracy"]["value"]) == (2, 1)
    assert site.query("SELECT outcome, note FROM annotation_answer ORDER BY id DESC")[0] == ("skipped", "It crackles")


def test_a_clip_whose_download_broke_off_is_not_heard_until_it_has_played_whole(seat, site, tmp_path):
    [port], is_down = free_ports(), True
    with proxy(port, site.url, breaks=lambda path: is_down and "/media/" in path):
        annotator = seat(
            with_clip(tmp_path, "a.wav", wav_bytes(seconds=2, rate=48_000)), address=f"http://127.0.0.1:{port}"
        )
        annotator.wait("ear-player .error:not([hidden])")
        annotator.press(Keys.SPACE)
        # Firefox may play the half that it has, and then says that it has played to the end.
        wait_for(lambda: annotator.media("error") and annotator.media("paused"), "the clip to stop")
        annotator.assert_is_not_heard()
        is_down = False
        annotator.listen()
        assert annotator.media("error") is None
        annotator.send()
    assert site.run("report", annotator.study)["answers"] == 1


@pytest.mark.parametrize("waveform", ["show", "hide"])
def test_a_video_is_not_heard_in_full_when_only_its_first_fragment_has_played(seat, tmp_path, waveform):
    """Firefox takes such a file to be as long as what it has played of it so far."""
    video = media.clip("mp4", "aac", video="libx264", seconds=60, options=IN_FRAGMENTS)
    annotator = seat(with_clip(tmp_path, "a.mp4", video), f"--set=waveform={waveform}")
    annotator.press(Keys.SPACE)
    wait_for(lambda: annotator.media("currentTime") > 2, "two seconds to play")
    annotator.assert_is_not_heard()
    annotator.press(Keys.ARROW_RIGHT)
    wait_for(lambda: not annotator.media("seeking"), "the seek")
    annotator.assert_is_not_heard()
