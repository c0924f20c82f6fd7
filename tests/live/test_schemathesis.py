"""Requests that Schemathesis makes from the site's own schema, sent to Earmark on both databases.

SCHEMATHESIS_EXAMPLES and SCHEMATHESIS_SEED make a deeper run.
"""

import json
import os
from collections import defaultdict
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.installation import Installation

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 5))
SEED = int(os.environ.get("SCHEMATHESIS_SEED", 1))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
FILL = f"""
import json, pathlib
from tests.support import every_kind
print(json.dumps(every_kind.build(pathlib.Path(), {3 + EXAMPLES // 10})))
"""


class Site:
    def __init__(self, folder, **services):
        folder.mkdir()
        self.earmark = Installation(folder, **services)
        filled = Installation(folder, PYTHONPATH=str(Path(__file__).parents[2]), **services)
        done = filled.attempt("shell", "--no-imports", "--command", FILL)
        assert done.returncode == 0, done.stderr
        self.made, self.seats = json.loads(done.stdout), {}
        self.session = requests.Session()
        self.session.trust_env = False

    @cached_property
    def outputs_job(self):
        reply = self.session.post(
            f"{self.earmark.url}/api/v1/benchmarks/b/runs/",
            {"name": "later"},
            files={"file": ("later.jsonl", b'{"id": "item-0", "reply": "A"}')},
            headers={"Authorization": f"Bearer {self.made['admin']}", "Prefer": "respond-async"},
        )
        assert reply.status_code == 202, reply.text
        return reply.headers["Location"].split("/")[-2]

    def real_ids(self, study, with_seat):
        if with_seat:
            reply = self.earmark.request(f"/api/v1/studies/{study}/next/", self.made["annotators"][study], {})
            self.seats[study] = reply.json()["seat"] or self.seats[study]
        named = {"benchmark": "b", "run": "m", "release": "1"}
        return named | {"study": study, "seat": self.seats.get(study), "job_id": self.made["export_job"]}

    def send(self, case, study, has_real_ids):
        """Yields each role with the status that it got."""
        if has_real_ids:
            ids = self.real_ids(study, "seat" in case.path_parameters)
            if case.path.startswith("/api/v1/jobs/"):
                ids["job_id"] = self.outputs_job
            case.path_parameters = {name: ids[name] for name in case.path_parameters}
        tokens = {"outsider": None, "admin": self.made["admin"], "annotator": self.made["annotators"][study]}
        for role, token in tokens.items():
            headers = {"Authorization": f"Bearer {token}" if token else ""}
            reply = case.call(base_url=self.earmark.url, session=self.session, headers=headers, timeout=120)
            case.validate_response(reply, checks=CHECKS)
            yield role, reply.status_code


def test_no_request_makes_a_server_error_or_a_reply_outside_the_schema(tmp_path, postgres_url):
    sites = [Site(tmp_path / "sqlite"), Site(tmp_path / "postgres", DATABASE_URL=postgres_url)]
    statuses = defaultdict(set)

    def fuzz(operation, mode):
        @seed(SEED)
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode), st.sampled_from(list(sites[0].made["annotators"])), st.integers(0, 5))
        def send(case, study, dice):
            for site in sites:
                for role, status in site.send(case, study, has_real_ids=dice < 5):
                    statuses[operation.label, role].add(status)

        send()

    with ExitStack() as servers:
        for site in sites:
            servers.enter_context(site.earmark.serving())
        schema = schemathesis.openapi.from_dict(sites[0].earmark.request("/api/v1/schema/?format=json").json())
        operations = [result.ok() for result in schema.get_all_operations()]
        for operation in operations:
            for mode in schemathesis.GenerationMode:
                fuzz(operation, mode)
    assert len(operations) >= 14
    for label in (operation.label for operation in operations):
        assert statuses[label, "outsider"] <= {401, 404}, label
        assert (statuses[label, "admin"] | statuses[label, "annotator"]) & {200, 202, 400}, label
