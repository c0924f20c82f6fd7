import gzip
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import beeps
from tests.support.installation import Installation
from tests.support.programs import program

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of the files as they are now, committed or not."""
    git, copy = program("git"), folder / "repository"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".venv", ".git", "*cache*"))
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Copy"],
    ):
        run(git, *arguments, cwd=copy)
    return f"git+{copy.as_uri()}"


def files_missing_from(packages):
    places = {name: name for name in ("annotation", "review_app")}
    places |= {name: f"review_app/{name}" for name in ("templates", "static", "docs")}
    return [
        path
        for name, place in places.items()
        for path in (ROOT / name).rglob("*.*")
        if path.suffix != ".pyc" and not (packages / place / path.relative_to(ROOT / name)).exists()
    ]


def take_a_benchmark_to_a_release(earmark, archive):
    """One simulated annotator answers the tutorial's six items, of which one has a wrong key."""
    earmark.run("import", archive, "--name=beeps")
    earmark.run("study", "pilot", "--benchmark=beeps", "--kind=baseline", "--answers=1")
    token = re.search(r"/join/(\w+)/", earmark.attempt("invite", "pilot", "Simulated").stdout)[1]
    beeps.answer_through_the_api(earmark, "pilot", token)
    assert earmark.run("release", "beeps")["items"] == 5
    earmark.run("export", "beeps", "--release=1", "--as=inspect", "--to=released")
    written = {path.name for path in (earmark.folder / "released").iterdir()}
    assert {"task.py", "croissant.json", "DATASHEET.md"} <= written
    assert "83.3" in earmark.attempt("table", "beeps", "--as=latex").stdout


@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_outside_the_checkout_it_serves_the_demo_with_its_styles_and_scripts(tmp_path, source):
    """Both have the same files, so only the wheel makes its database and its demo anew."""
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    # pip and the dependencies are borrowed, so no network is needed. Added this way, they come without the checkout.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(
        *(environment / "bin/python", "-m", "pip", "install"),
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        source(tmp_path),
    )
    where = run(environment / "bin/python", "-c", "import annotation; print(annotation.__file__)", cwd=os.sep)
    assert where.startswith(str(environment))
    assert files_missing_from(packages) == []

    earmark = Installation(tmp_path, environment / "bin/earmark", first_use=source is wheel, demo=True)
    with earmark.serving("--demo"):
        visitor = re.search(r"/join/(\w+)/", earmark.log.read_text())[1]
        assert earmark.request("/api/v1/studies/demo-baseline/next/", visitor, {}).json()["options"]
        pages = [
            earmark.request("/annotate/demo-baseline/", visitor),
            earmark.request("/studies/demo-baseline/", earmark.run("token")["token"]),
        ]
        assert [page.status for page in pages] == [200, 200]
        for path in ("", "annotators/en", "tutorial/images/annotator.png"):
            assert earmark.request(f"/help/{path}").status == 200
        linked = {url for page in pages for url in re.findall(r'"(/static/[^"]+)"', page.body.decode())}
        [prefix] = {re.match("/static/[0-9a-f]+", url)[0] for url in linked}
        shipped = {f"{prefix}/{path.relative_to(ROOT / 'static')}" for path in (ROOT / "static").rglob("*.*")}
        assert {f"{prefix}/css/earmark.css", f"{prefix}/js/kinds/baseline.js"} <= linked
        style = earmark.request(f"{prefix}/css/earmark.css", headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(style.body) == (ROOT / "static/css/earmark.css").read_bytes()
        assert "immutable" in style.headers["Cache-Control"]
        assert dict.fromkeys(linked | shipped, 200) == {url: earmark.request(url).status for url in linked | shipped}
        if source is wheel:
            take_a_benchmark_to_a_release(earmark, packages / "review_app/docs/tutorial/beeps.zip")
