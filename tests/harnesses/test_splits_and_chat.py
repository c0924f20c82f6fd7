"""The real `datasets` on a release with splits, and the real `transformers` on the chat export."""

from annotation.models import Benchmark, Tag
from tests.harnesses.benchmarks import INSTRUCTION, RECORDS, dialogue, drive, export, five_clips, readme_command
from tests.site.helpers.driving import command
from tests.support.files import earmark_record, write_benchmark


def test_datasets_loads_a_release_with_its_splits_and_the_chat_export(db, tmp_path):
    # The splits differ in their columns, which `datasets` does not allow between files.
    records = [*map(earmark_record, range(8)), five_clips(8), dialogue(9)]
    for name, own in {"b": records, "pictured": RECORDS["six-language"]}.items():
        command("import", write_benchmark(tmp_path / name, own, seconds=0.1), "--name", name)
    Benchmark.objects.update(source_is_sound=True)
    command("split", "b", "train=0.6", "dev-set=0.2", "test=0.2")
    command("release", "b")
    place = tmp_path / "unpacked ü"
    folders = [
        export("b", "parquet", place / "parquet", "--release=1"),
        export("b", "parquet", place / "hidden", "--release=1", "--hidden-split=test"),
        export("b", "chat", place / "chat", "--release=1"),
        export("pictured", "chat", place / "pictured", "--all", "--language=all"),
    ]
    report = drive("inspect", "drive_splits.py", [(each, readme_command(each)[-1]) for each in folders], tmp_path)

    wanted = {}
    for name, split in Tag.objects.filter(name="split").order_by("item").values_list("item__source_id", "value"):
        wanted.setdefault(split.replace("-", "_"), []).append(name)
    assert {name: len(ids) for name, ids in wanted.items()} == {"train": 6, "dev_set": 2, "test": 2}
    for target in ("parquet", "chat"):
        assert {name: [row["id"] for row in rows] for name, rows in report[target].items()} == wanted
    assert report["hidden"]["train"] == report["parquet"]["train"]
    assert [(row["answer"], row["has_clips"]) for row in report["hidden"]["test"]] == [(None, True)] * 2

    chat = {row["id"]: row for rows in report["chat"].values() for row in rows}
    options = "A. right 0\nB. wrong 0\nC. odd 0"
    assert chat["item-0"]["text"] == f"[user]<audio>Question 0?\n{options}\n{INSTRUCTION}[assistant]A"
    assert [chat[f"item-{n}"]["seconds"] for n in (0, 8, 9)] == [[0.1], [0.1] * 6, [0.1] * 3]
    assert [(row["images"], row["text"].count("<image>")) for row in report["pictured"]["test"]] == [(3, 3)] * 12
