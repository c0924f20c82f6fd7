"""Write a random benchmark in a random mixture of the shapes that tables have, with what it should be read as."""

import base64
import hashlib
import json
from dataclasses import dataclass, field

from tests.support.layouts import as_csv, as_parquet

FLAT = ["lines", "array", "csv", "parquet"]
KEYED = ["by id", "by clip", "under fields", "by id under a field"]
PER_CLIP = [
    "list per clip",
    "lines per clip",
    "parquet per clip",
    "keyed list per clip",
    "names per clip",
    "by clip lists",
]
TRAITS = {
    "records": FLAT + KEYED + PER_CLIP,
    "options": [
        "list",
        "labels",
        "columns",
        "in question",
        "distractors",
        "distractor columns",
        "yes-no",
        "references",
    ],
    "media": ["path", "stem", "data", "windows"],
    "key": ["text", "letter", "several"],
    "slots": [False, True],
    "dotted": [False, True],
}
WORDS = ["A dog", "a bell", "Rain", "A cello, bowed", "Größe", "雨の音", 'A "loud" horn', "Two owls", "Wind; then hail"]
STYLES = ["{A}.{}", "{A}. {}", "{A}: {}", "{A}:{}", "{A} {}", "({a}) {}", "({A}) {}", "{a}) {}", "[{A}] {}", "{A}、{}"]
INLINE = [(" ", "({a}) {}"), ("\n", "{A}. {}"), (" ", "{A}) {}"), ("\n", "{A} {}"), ("\n", "{A}.{}"), (" ", "{A}: {}")]


@dataclass
class Meant:
    question: str
    clip: str
    topic: str
    options: list = field(default_factory=list)
    keys: list = field(default_factory=list)
    reference: str = ""


def labelled(style, texts):
    return [style.format(text, A="ABCDE"[n], a="abcde"[n]) for n, text in enumerate(texts)]


class RandomBenchmark:
    def __init__(self, random, **fixed):
        self.random = random
        self.traits = traits = {name: fixed.get(name, random.choice(values)) for name, values in TRAITS.items()}
        if traits["records"] in ("by clip", "by clip lists") and traits["media"] in ("data", "stem"):
            traits["media"] = "path"
        traits["dotted"] &= traits["records"] != "csv"
        self.meant, self.clips = [], []
        for number in range(random.randint(3, 5)):
            name, cell = self._clip(number)
            topic = ["Music", "Animal sounds"][number % 2]
            spelled = topic if number < 4 else random.choice([topic.lower(), f" {topic}", f"{topic} "])
            questions = range(random.randint(1, 3) if traits["records"] in PER_CLIP else 1)
            # An odd spelling stays the rarer one.
            questions = [self._question(name, topic) for _ in (questions if number < 4 else range(1))]
            self.clips.append(
                ({"video_id" if traits["media"] == "stem" else "audio": cell, "topic": spelled}, questions)
            )
        self.name, self.bytes = self._file()

    def _clip(self, number):
        data = b"RIFF" + self.random.randbytes(40)
        if self.traits["media"] == "data":
            cell = "data:audio/wav;base64," + base64.b64encode(data).decode()
            return hashlib.sha256(data).hexdigest(), cell
        path = {"path": "clips/{}.wav", "stem": "clip-{}", "windows": "C:\\data\\{}.wav"}[self.traits["media"]]
        return path.format(number), path.format(number)

    def _question(self, clip, topic):
        random, traits, number = self.random, self.traits, len(self.meant)
        meant = Meant(f"What is near the harp in take {number}?", clip, topic)
        self.meant.append(meant)
        fields = {"question": meant.question}
        if traits["slots"]:
            values = ["harp", str(number)]
            fields = {"question": "What is near the <Object> in take <N>?", "templ_values": json.dumps(values)}
        texts = random.sample(WORDS, random.randint(2, 4))
        shape = traits["options"]
        if shape == "references":
            meant.reference = "\n".join(texts)
            return fields | {"answer": texts}
        if shape == "yes-no":
            meant.options, meant.keys = ["Yes", "No"], [random.choice(["Yes", "No"])]
            return fields | {"answer": random.choice([str.lower, str])(meant.keys[0])}
        meant.options, meant.keys = texts, [random.choice(texts)]
        wrong = [text for text in texts if text not in meant.keys]
        if shape == "distractors":
            return fields | {"answer": meant.keys[0], "distractors": wrong}
        if shape == "distractor columns":
            columns = {f"distractor_{n + 1}": (wrong + [""] * 3)[n] for n in range(3)}
            return fields | {"correct_answer": meant.keys[0]} | columns
        if traits["key"] == "several" and number % 2:
            meant.keys = texts[:2]
        letters = ",".join("ABCD"[texts.index(key)] for key in meant.keys)
        answer = {"answer": meant.keys[0] if traits["key"] == "text" else letters}
        if shape == "in question":
            gap, style = random.choice(INLINE)
            lead, ending = random.choice([("", ""), ("\nOptions:", "\nAnswer with one letter.")])
            fields["question"] += lead + gap + gap.join(labelled(style, texts)) + ending
            return fields | answer
        if shape == "columns":
            return fields | {f"option_{mark}": ([*texts, "", ""])[n] for n, mark in enumerate("abcd")} | answer
        return fields | {"options": labelled(random.choice(STYLES), texts) if shape == "labels" else texts} | answer

    def _file(self):
        records, random = self.traits["records"], self.random
        wrap = (lambda fields: {"qa": fields}) if self.traits["dotted"] else dict
        clips = [(clip, list(map(wrap, questions))) for clip, questions in self.clips]
        rows = {f"q{n}": clip | questions[0] for n, (clip, questions) in enumerate(clips)}
        with_ids = [{"id": name} | row for name, row in rows.items()]
        with_lists = [clip | {"questions": questions} for clip, questions in clips]
        if random.random() < 0.5:
            with_lists.insert(random.randint(0, 3), dict.fromkeys(clips[0][0], "x") | {"questions": []})
        indent, is_ascii = random.choice([None, 1, 4, "\t"]), random.random() < 0.5
        separators = random.choice([None, (",", ":")])

        def dump(value, indent=indent):
            return json.dumps(value, indent=indent, ensure_ascii=is_ascii, separators=separators)

        def without_clip(row):
            return {name: value for name, value in row.items() if name != "audio"}

        if records in ("lines", "lines per clip"):
            rows = with_ids if records == "lines" else with_lists
            return "f.jsonl", "".join(dump(row, None) + "\n" for row in rows).encode()
        if records == "csv":
            cells = [{n: json.dumps(v) if isinstance(v, list) else v for n, v in row.items()} for row in with_ids]
            return "f.csv", as_csv(cells)
        if records.startswith("parquet"):
            return "f.parquet", as_parquet(with_ids if records == "parquet" else with_lists)
        whole = {
            "array": lambda: with_ids,
            "by id": lambda: rows,
            "by clip": lambda: {row["audio"]: without_clip(row) for row in rows.values()},
            "under fields": lambda: {"info": {"year": 2020}, "data": {"notes": [{"a": 1}], "items": with_ids}},
            "by id under a field": lambda: {"version": "1.0", "questions": rows, "licence": "none"},
            "list per clip": lambda: with_lists,
            "keyed list per clip": lambda: {f"v{n}": clip for n, clip in enumerate(with_lists)},
            "names per clip": lambda: {
                f"v{n}": clip | {f"task{m}": each for m, each in enumerate(questions)}
                for n, (clip, questions) in enumerate(clips)
            },
            "by clip lists": lambda: {c["audio"]: [without_clip(c) | q for q in questions] for c, questions in clips},
        }[records]()
        return "f.json", (dump(whole) + random.choice(["", "\n"])).encode()
