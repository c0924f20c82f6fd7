"""The same questions in every layout that Earmark reads."""

import csv
import datetime
import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq

from annotation.formats.mapping import parse_pairs
from annotation.formats.reading import ReadChoices, read_data_file
from annotation.formats.shapes import SourceRecord
from tests.support.files import wav_bytes, zip_bytes

LETTERS = "ABCDE"


@dataclass(frozen=True)
class Question:
    text: str
    options: list[str]
    key: int


QUESTIONS = [Question(f"Question {n}?", [f"{word} {n}" for word in ("dog", "cat", "owl")], n) for n in range(3)]


def as_array(records):
    return (json.dumps(records, indent=2) + "\n").encode()


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def as_csv(records, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([list(records[0]), *(record.values() for record in records)])
    return file.getvalue().encode()


def as_parquet(records, **options):
    table = pa.Table.from_pylist(records)
    features = {name: {"_type": "Audio"} for name in table.column_names if "audio" in name or name == "context"}
    file = io.BytesIO()
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), file, **options)
    return file.getvalue()


def as_workbook(records):
    return workbook_bytes({"Items": [list(records[0]), *(list(record.values()) for record in records)]})


def workbook_bytes(sheets, shared=()):
    """Each sheet is its rows, or the XML of its rows. `shared` are the strings that its cells may name by number."""
    schemas = "http://schemas.openxmlformats.org"
    main, links = f'xmlns="{schemas}/spreadsheetml/2006/main"', f"{schemas}/officeDocument/2006/relationships"

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def sheet(rows):
        xml = rows if isinstance(rows, str) else "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        return f"<worksheet {main}><sheetData>{xml}</sheetData></worksheet>"

    def related(targets):
        each = (
            f'<Relationship Id="r{n}" Type="{links}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
        )
        return f'<Relationships xmlns="{schemas}/package/2006/relationships">{"".join(each)}</Relationships>'

    strings = "".join(f"<si><t>{escape(text)}</t></si>" for text in shared)
    named = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    return zip_bytes(
        {
            "_rels/.rels": related([("officeDocument", "xl/workbook.xml")]),
            "xl/workbook.xml": f'<workbook {main} xmlns:r="{links}"><sheets>{named}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": related(("worksheet", f"worksheets/{n}.xml") for n in range(len(sheets))),
            "xl/sharedStrings.xml": f"<sst {main}>{strings}</sst>",
            **{f"xl/worksheets/{n}.xml": sheet(rows) for n, rows in enumerate(sheets.values())},
        }
    )


def clip(name, path="audio.wav"):
    return {"bytes": wav_bytes(name, 0.02), "path": path}


def mmau(n, q):
    fields = {"question": q.text, "choices": q.options, "answer": q.options[q.key], "level": "easy"}
    return {"id": f"item-{n}", "audio_id": f"./clips/{n}.wav", **fields}


def mmar(n, q):
    fields = {name.replace("audio_id", "audio_path"): value for name, value in mmau(n, q).items() if name != "level"}
    return fields | {"modality": "speech", "category": "Signal", "language": "zh|en", "thinking": "So", "cue": ["x"]}


def earmark(n, q):
    turns, options = [{"text": q.text, "media": [f"clips/{n}.wav"]}], [{"text": text} for text in q.options]
    return {"id": f"item-{n}", "turns": turns, "options": options, "answer": q.key, "tags": {"level": "easy"}}


def xmodbench(n, q):
    return {
        "question": q.text,
        "conditions": {"modality": "Audio", "input": f"/srv/data/clips/{n}.wav"},
        "options": {LETTERS[i]: {"modality": "Text", "input": text, "note": i} for i, text in enumerate(q.options)},
        "correct_answer": LETTERS[q.key],
    }


def xmodbench_hub(n, q):
    return {"index": n, "subtask": "01_perception/animals", "category": "perception", **xmodbench(n, q)}


def mugen(n, q):
    clips = {f"audio{i + 1}": clip(f"{n} {i}") if i < len(q.options) else None for i in range(5)}
    fields = {"instruction": q.text, "answer": f"({LETTERS[q.key]})", "level": "easy"}
    return fields | clips | {"reference_audio": clip(str(n), None)}


def mmau_struct(n, q):
    choices = [f"({LETTERS[i]}) {text}" for i, text in enumerate(q.options)]
    fields = {"instruction": q.text, "choices": choices, "answer": choices[q.key]}
    return {"context": clip(str(n)), **fields, "other_attributes": {"id": f"item-{n}", "level": "easy"}}


def mmau_text(n, q):
    return (record := mmau_struct(n, q)) | {"other_attributes": json.dumps(record["other_attributes"])}


def mmau_flat(n, q):
    return mmau(n, q) | {"choices": json.dumps(q.options), "audio": clip(str(n))}


def spread(n, q):
    options = {f"Option {LETTERS[i]}": q.options[i] if i < len(q.options) else "" for i in range(4)}
    fields = {"ID": f"item-{n}", "Question": q.text, "Clip": f"clips/{n}.wav"}
    return fields | options | {"Answer": LETTERS[q.key], "level": "easy"}


def listed(n, q):
    return {
        "prompt": q.text,
        "file": f"clips/{n}.wav",
        "options": q.options,
        "key": f"({LETTERS[q.key]})",
        "level": "1",
    }


def typed(n, q):
    rare = {"made": datetime.datetime(2020, 1, n + 1), "cost": Decimal("1.10"), "score": 0.1 * n, "year": 2020}
    return {name: value for name, value in listed(n, q).items() if name != "file"} | {"audio": clip(str(n))} | rare


@dataclass(frozen=True)
class Layout:
    format: str
    file: str
    record: Callable
    encode: Callable
    has_texts: bool = True

    def write(self, questions):
        return self.encode([self.record(number, question) for number, question in enumerate(questions)])


LAYOUTS = {
    "mmau": Layout("mmau", "f.json", mmau, as_array),
    "mmar": Layout("mmar", "f.jsonl", mmar, as_lines),
    "earmark": Layout("earmark", "f.jsonl", earmark, as_lines),
    "xmodbench tree": Layout("xmodbench", "zoo_questions_audio_text.json", xmodbench, as_array),
    "xmodbench hub": Layout("xmodbench", "audio_text.jsonl", xmodbench_hub, as_lines),
    "mugen": Layout("mugen", "test-00000-of-00001.parquet", mugen, as_parquet, has_texts=False),
    "mmau struct": Layout("mmau-parquet", "f.parquet", mmau_struct, as_parquet),
    "mmau text": Layout("mmau-parquet", "f.parquet", mmau_text, as_parquet),
    "mmau flat": Layout("mmau-parquet", "f.parquet", mmau_flat, as_parquet),
    "csv": Layout("table", "f.csv", spread, as_csv),
    "tsv": Layout("table", "f.tsv", listed, lambda records: as_csv(records, "\t")),
    "xlsx": Layout("table", "f.xlsx", spread, as_workbook),
    "json": Layout("table", "f.json", listed, as_array),
    "parquet": Layout("table", "f.parquet", typed, as_parquet),
}


def source_of(entry):
    return SourceRecord(entry.file, entry.source, [option.id for option in entry.item.content.options])


class Reader:
    """Reads and writes files with no database."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, data, name="f.json", *pairs, **choices):
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_data_file(self.folder / name, self.folder, ReadChoices(mapping=parse_pairs(pairs), **choices))

    def written(self, data, first=None):
        """The file again, with its first item's content replaced."""
        contents = [first or data.items[0].content, *(item.content for item in data.items[1:])]
        records = map(data.shape.write, contents, map(source_of, data.entries))
        [layout] = data.shape.layouts.values()
        return b"".join(layout.write(records, lambda sha256: data.embedded[sha256].read_bytes()))

    def table(self, data):
        return pq.read_table(io.BytesIO(data))
