"""Measure how long annotators wait while a new version changes one item in a hundred."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import datasets
from benchmarks.answering import Annotator
from benchmarks.site import BENCHMARK, STUDY, serving
from benchmarks.speed import Figure

ITEMS = 100_000
_ROUNDS = 100
_SECONDS_BETWEEN_ANSWERS = 0.05

Record = dict[str, Any]

# The first gives the study nothing to follow, so it shows what the import itself costs.
_CHANGES: dict[str, Callable[[Record], Record]] = {
    "tags": lambda record: {"dataset": "another"},
    "wordings": lambda record: {"question": f"{record['question']} Listen to the end."},
    "keys": lambda record: {"answer": next(each for each in record["choices"] if each != record["answer"])},
}


def measure(folder: Path, database: str, items: int) -> Iterator[Figure]:
    data = datasets.mmau_like(folder / f"versions-{database}", items)
    records = json.loads(data.read_bytes())
    with serving(folder, database) as site, ThreadPoolExecutor(1) as pool:
        site.command("import", data, f"--name={BENCHMARK}")
        site.command("study", STUDY, f"--benchmark={BENCHMARK}", "--kind=baseline", "--answers=3")
        site.module("benchmarks.filling", STUDY, "--people=20", f"--leave={min(items // 2, 10_000)}")
        annotator = Annotator(site, "simulated first")
        annotator.answer(_ROUNDS)
        yield "Submit before any new version, p50, ms", median(annotator.answer(_ROUNDS))
        for start, (name, change) in enumerate(_CHANGES.items()):
            for record in records[start::100]:
                record |= change(record)
            data.write_text(json.dumps(records, indent=1))
            annotator, times = Annotator(site, f"simulated during {name}"), []
            annotator.sit_down()
            importing = pool.submit(site.command, "import", data, f"--name={BENCHMARK}")
            while not importing.done():
                times += annotator.answer(1)
                time.sleep(_SECONDS_BETWEEN_ANSWERS)
            yield f"New version with {len(records[start::100]):,} other {name}, s", importing.result().seconds
            yield f"Longest submit during that version, of {len(times):,}, ms", max(times)
        yield "Submit after all new versions, p50, ms", median(annotator.answer(_ROUNDS))
