import re
import socket

import pytest

from tests.support.files import write_benchmark
from tests.support.programs import wait_for


def test_help_leads_with_earmarks_commands(earmark):
    assert re.findall(r"^  (\w+)", earmark.attempt("--help").stdout, re.M)[:2] == ["serve", "import"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "absent.json", "--name=b"], "absent.json: it cannot be read"),
        (["import", "bad.json", "--name=b", "--json"], "bad.json, line 2"),
        (["import", "bench.json", "--name=b", "--media=nowhere"], "nowhere: there is no such folder"),
        (["import", "bench.json"], "required: --name"),
        (["report", "s"], "no study named 's'"),
        (["token", "--benchmark="], "no benchmark named ''"),
    ],
)
def test_a_refusal_is_status_1_and_a_message(earmark, arguments, message):
    write_benchmark(earmark.folder, 1)
    (earmark.folder / "bad.json").write_text("[\n{]")
    done = earmark.attempt(*arguments)
    assert (done.returncode, done.stdout, message in done.stderr, "Traceback" in done.stderr) == (1, "", True, False)


def test_the_commands_speak_to_people_too(earmark):
    path = write_benchmark(earmark.folder / "in", 2)
    assert "Imported 2 items" in earmark.attempt("import", path, "--name=b").stdout
    assert "needs 3 people" in earmark.attempt("study", "s", "--benchmark=b", "--kind=baseline").stdout
    assert "undefined. There are no answers yet" in earmark.attempt("report", "s").stdout
    assert "not-reviewed: 2 items" in earmark.attempt("export", "b", "--to=out").stdout


def test_serve_has_no_debug_pages_keeps_its_port_to_itself_and_stops_cleanly(earmark):
    with earmark.serving() as server:
        assert f"{earmark.url}/sign-in/" in earmark.log.read_text()
        assert earmark.run("signin")["link"].startswith(earmark.url)
        assert earmark.request("/healthz").status == 200
        assert b"URLconf" not in earmark.request("/nothing/").body
        assert earmark.query("SELECT password FROM auth_user")[0][0].startswith("!")
        assert (earmark.home / "secret-key").stat().st_mode & 0o077 == 0
        port = int(earmark.url.rpartition(":")[2])
        assert "Choose another" in earmark.attempt("serve", "--port", port).stderr
        server.terminate()
        assert server.wait(20) == 0
        wait_for(lambda: socket.create_server(("127.0.0.1", port)), "the port to be free", 5).close()
