"""Reports on ten answers to each item, against plain SQL, and then together with models' runs."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median

from benchmarks import datasets, pages
from benchmarks.site import BENCHMARK, STUDY, Site, serving
from benchmarks.speed import Figure

ITEMS, RUNS = 100_000, 5
_ANSWERS, _PEOPLE, _REPEATS = 10, 100, 3
_BENCHMARK_PAGE = f"/benchmarks/{BENCHMARK}"
# What every figure of a study is worked out from. `brief` holds an answer's time, choice and other numbers.
_COUNTED_ANSWERS = """
    SELECT seat.unit_id, seat.answer_id, answer.enrolment_id, answer.brief
    FROM annotation_seat AS seat JOIN annotation_answer AS answer ON answer.id = seat.answer_id
    WHERE seat.state = 'answered'
"""


def measure(folder: Path, database: str, items: int, runs: int) -> Iterator[Figure]:
    data = datasets.mmau_like(folder / f"reports-{database}", items)
    with serving(folder, database) as site:
        importing = site.command("import", data, f"--name={BENCHMARK}").seconds
        making = site.command(
            "study", STUDY, f"--benchmark={BENCHMARK}", "--kind=baseline", f"--answers={_ANSWERS}"
        ).seconds
        yield "Import with media check, s", importing
        yield "Making the study, s", making
        yield "The same, as a share of the import", making / importing
        filled = site.module("benchmarks.filling", STUDY, f"--people={_PEOPLE}").result
        yield "Counted answers", filled["simulated_answers"]
        reports = pages.large_reports(BENCHMARK, STUDY)
        seconds = {
            f"Report: {name}, s": median(site.seconds_for(path) for _ in range(_REPEATS))
            for name, path in reports.items()
        }
        yield from seconds.items()
        plain = median(_seconds_for_plain_sql(site) for _ in range(_REPEATS))
        yield "Reading the counted answers with plain SQL, s", plain
        yield "The slowest report, as a multiple of that", max(seconds.values()) / plain
        if runs:
            yield f"Importing a run of {items:,} replies, s", median(_add_run(site, data, n) for n in range(runs))
            # Once each, since these take far longer than the noise between repeats.
            for name in ("leaderboard", "suspects", "paper"):
                yield f"Report: {name}, with {runs} runs, s", site.seconds_for(reports[name])
        yield f"The results table, with {runs} runs, s", site.seconds_for(f"{_BENCHMARK_PAGE}/models/table/?whole=1")
        yield "The job that makes the benchmark's paper zip, s", site.seconds_for(f"{_BENCHMARK_PAGE}/paper/?download")
        yield "Largest server process, MB", site.peak_megabytes()


def _seconds_for_plain_sql(site: Site) -> float:
    start = time.perf_counter()
    site.installation.query(_COUNTED_ANSWERS)
    return time.perf_counter() - start


def _add_run(site: Site, data: Path, number: int) -> float:
    """Import a simulated model that knows half of the keys and guesses the rest. Return the seconds that took."""
    random, path = Random(number), data.with_name(f"run-{number}.jsonl")
    with path.open("w") as file:
        for record in json.loads(data.read_bytes()):
            reply = record["answer"] if random.random() < 0.5 else random.choice(record["choices"])
            file.write(json.dumps({"id": record["id"], "reply": reply}) + "\n")
    return site.command("outputs", BENCHMARK, path, f"--name=simulated-{number}", "--simulated").seconds
