"""What several modules of browser tests share, besides their fixtures."""

import base64
import json

FREE = "--set=listen=none"
ANSWERS = "**/answer/"


def figures(site, annotator):
    report = site.run("report", annotator.study)
    return report["answers"], report["accuracy"]["value"]


def rows(site, annotator):
    joined = """annotation_answer a JOIN annotation_assignment h ON h.id = a.assignment_id
        JOIN annotation_unit u ON u.id = h.unit_id JOIN annotation_study s ON s.id = u.study_id"""
    return site.query(f"SELECT a.outcome, a.note FROM {joined} WHERE s.name = '{annotator.study}' ORDER BY a.id")


ELSEWHERE = "in another tab"
FAULTS = {"never arrives": lambda route: route.abort(), "reply is lost": lambda route: (route.fetch(), route.abort())}
_HAND_OVER = """(element, [type, data]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "new.png"));
  const how = { bubbles: true, cancelable: true };
  element.dispatchEvent(type === "paste"
    ? new ClipboardEvent(type, { ...how, clipboardData: transfer })
    : new DragEvent(type, { ...how, dataTransfer: transfer }));
}"""


def hand_over(target, how, data):
    target.evaluate(_HAND_OVER, [how, base64.b64encode(data).decode()])


SCRIPT = "right, <script>throw new Error('ran')</script> <img src=x>"
LONG = "wrong, because\n" + "I thought about it for a long time.\n" * 60
# The reply, and what the judge made of it.
OUTPUTS = [
    (SCRIPT, "incorrect"),
    (LONG, "correct"),
    ("right 2", "correct"),
    ("wrong 3", "incorrect"),
    ("", "incorrect"),
]


def verdict_file(path):
    records = [
        {"id": f"item-{n}", "instruction": f"Question {n}?", "answer": "(A)", "response": reply}
        | {"Explanation": f"<b>Because</b> of {n}", "Judgement": verdict}
        for n, (reply, verdict) in enumerate(OUTPUTS)
    ]
    path.write_text(json.dumps(records))
    return path
