import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browser.conftest import AnnotatorPage
from tests.support import services
from tests.support.crowd import run_together
from tests.support.files import wav_bytes, write_benchmark
from tests.support.installation import Installation


def test_the_screen_keeps_an_answer_while_postgres_is_away_and_sends_it_unasked_once_it_is_back(visit, tmp_path):
    with services.MigratedPostgres() as postgres:
        earmark = Installation(tmp_path, DATABASE_URL=postgres.new_migrated_database())
        *_, invitation = run_together(
            earmark,
            ["import", write_benchmark(tmp_path / "in", 1), "--name=b"],
            ["study", "s", "--benchmark=b", "--kind=baseline", "--answers=1", "--set=listen=none"],
            ["invite", "s", "a"],
        )
        with earmark.serving():
            annotator = AnnotatorPage(visit(f"{earmark.url}/join/{invitation['token']}/", has_clock=True))
            annotator.choose("right")
            with postgres.away():
                annotator.press("Enter")
                expect(annotator.alert).to_contain_text("Your answer is not saved yet. The server had a problem.")
                expect(annotator.page.locator(".option:has(:checked)")).to_contain_text("right")
                other = annotator.page.context.new_page()
                assert other.goto(annotator.page.url).status == 503
                expect(other.locator("main")).to_contain_text("The database cannot be reached.")
            # The page tries again after 5 to 10 seconds.
            annotator.page.clock.fast_forward(10_000)
            expect(annotator.page.get_by_text("You have finished")).to_be_visible(timeout=60_000)
        assert earmark.query("SELECT count(*) FROM annotation_answer") == [(1,)]


def test_a_long_clip_from_s3_holds_up_nobody_and_plays_to_its_end_hours_later(visit, tmp_path, bucket):
    earmark = Installation(tmp_path, **bucket.settings)
    path = write_benchmark(tmp_path / "in", 1)
    # 17 MB, which goes to the store in parts and is more than a browser loads ahead.
    sound = wav_bytes(seconds=90, rate=96_000)
    (tmp_path / "in/clips/0.wav").write_bytes(sound)
    *_, invitation = run_together(
        earmark,
        ["import", path, "--name=b"],
        ["study", "s", "--benchmark=b", "--kind=baseline", "--answers=1"],
        ["invite", "s", "a"],
    )
    token = invitation["token"]
    with earmark.serving(), ExitStack() as players:
        annotator = AnnotatorPage(visit(f"{earmark.url}/join/{token}/", is_fresh=True))
        clip, player, asked = urlsplit(annotator.media("src")), annotator.page.locator("ear-player"), []
        assert earmark.request(clip.path, token).body == sound

        # More players than the server has threads, which stop reading as a paused one does.
        for _ in range(12):
            paused = players.enter_context(socket.create_connection((clip.hostname, clip.port), timeout=30))
            headers = f"Host: {clip.netloc}\r\nAuthorization: Bearer {token}\r\nRange: bytes=0-"
            paused.sendall(f"GET {clip.path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
            assert paused.recv(12) == b"HTTP/1.1 206"

        # tests/site/media/test_bucket.py moves the server's clock.
        annotator.page.clock.install()
        annotator.page.clock.fast_forward("05:00:00")
        annotator.page.on("request", lambda request: asked.append(urlsplit(request.url).netloc))
        for start in (80, 0):
            annotator.media(f"currentTime = {start}")
            annotator.media("playbackRate = 16")
            annotator.press("Space")
            annotator.page.wait_for_function("() => document.querySelector('audio').ended", timeout=120_000)
        expect(player).to_contain_class("is-heard")
        annotator.choose("right")
        annotator.send()
        expect(annotator.page.get_by_text("You have finished")).to_be_visible()
    # So it does not matter under what address, if any, a browser could reach the store.
    assert set(asked) == {clip.netloc}
