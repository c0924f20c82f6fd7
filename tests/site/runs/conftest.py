import io
import json

import pyarrow.parquet as pq
import pytest

from tests.site.helpers.driving import Annotator
from tests.site.helpers.exporting import bundle


@pytest.fixture
def sound(study):
    study(4, 1)
    Annotator("one").finish("right")


@pytest.fixture
def log(admin, tmp_path):
    """Writes the log that lmms-eval would. `reply` is given each row of the bundle, with its labels by first word."""

    def write(query, reply, limit=None):
        rows = pq.read_table(io.BytesIO(bundle(admin, f"as=lmms-eval&{query}")["data/test.parquet"])).to_pylist()
        lines = []
        for position, row in enumerate(rows[:limit]):
            labels = {line.split()[1]: line[0] for line in row["prompt"].splitlines() if line[1:3] == ". "}
            lines.append({"doc_id": position, "target": row["target"], "filtered_resps": reply(row, labels)})
        path = tmp_path / f"20260101_000000_samples_{rows[0]['bundle']}.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path

    return write
