"""tests/browser/test_whole_way.py runs the stack itself."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from review_app.compose_secrets import provide
from tests.support import services
from tests.support.compose import ROOT, configuration
from tests.support.installation import Installation


def test_only_the_web_port_is_published_and_every_lasting_service_is_checked_and_restarted():
    stack = configuration()["services"]
    published = {name: [(p["host_ip"], p["target"]) for p in s["ports"]] for name, s in stack.items() if "ports" in s}
    assert published == {"web": [("127.0.0.1", 8000)]}
    lasting = {name for name, service in stack.items() if service.get("restart") == "unless-stopped"}
    assert stack.keys() - lasting == {"secrets", "prepare"}
    assert all("healthcheck" in stack[name] for name in lasting)
    assert "-master.telemetry=false" in stack["seaweedfs"]["command"]


def test_secrets_are_only_named_by_their_files_and_the_image_has_no_root_user():
    for service in configuration()["services"].values():
        for name, value in service.get("environment", {}).items():
            assert name.endswith("_FILE") or not re.search("PASSWORD|SECRET|KEY", name)
            assert not re.search(r"://[^/]*:[^/]*@", value)
    assert re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.M) == ["10001"]


def test_secrets_are_made_once_and_differ_between_installations(tmp_path):
    def made(folder):
        provide(folder)
        return {str(path.relative_to(folder)): path.read_text() for path in folder.glob("*/*")}

    first = made(tmp_path / "a")
    assert made(tmp_path / "a") == first
    assert len({*first.values(), *made(tmp_path / "b").values()}) == 2 * len(first)
    [identity] = json.loads(first["s3/identities.json"])["identities"]
    assert identity["credentials"][0]["secretKey"] == first["s3/secret-key"]


def test_processes_with_no_folder_in_common_migrate_postgres_once(tmp_path_factory, postgres_server):
    url = services.new_database(postgres_server)
    containers = [Installation(tmp_path_factory.mktemp("container"), DATABASE_URL=url) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert [result["database"] for result in pool.map(lambda each: each.run("prepare"), containers)] == [
            "PostgreSQL"
        ] * 3
    applied = containers[0].query("SELECT app, name FROM django_migrations")
    assert len(applied) == len(set(applied)) > 0
    assert "allows 100. Raise its max_connections" in containers[0].attempt("serve", "--processes=11").stderr
