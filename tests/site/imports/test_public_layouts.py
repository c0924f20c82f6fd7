"""Small files in the layouts of public benchmarks. The field names are real, and the content is model-written."""

import json
from dataclasses import dataclass

import pytest

from annotation.models import Finding, Item
from tests.site.helpers.driving import command
from tests.support.files import put_media, wav_bytes
from tests.support.layouts import as_array, as_csv, as_lines, as_parquet

QUESTIONS = ["Which animal is calling?", "Which instrument plays?", "Where was this recorded?"]
OPTIONS = [
    ["A bird", "A frog", "A goat", "A cricket"],
    ["Harp", "Trumpet", "Banjo", "Organ"],
    ["Kitchen", "Train", "Sea", "Library"],
]
STEMS = ["robin", "trumpet", "whale"]
ROWS = [(n, STEMS[n], QUESTIONS[n], OPTIONS[n]) for n in range(3)]
USUAL = [(question, options, options[n]) for n, _, question, options in ROWS]


def lettered(options, style):
    return [style.format(text, A="ABCD"[n], a="abcd"[n]) for n, text in enumerate(options)]


def choice_columns(options):
    return {f"choice_{mark}": text for mark, text in zip("abcd", options, strict=True)}


@dataclass
class Layout:
    file: str
    data: bytes
    clips: list
    """Each item's files, as they lie in the media folder."""
    items: list
    """Each item's question, options, and key or reference answer."""
    flags: tuple = ()


def files(*patterns):
    return [[pattern.format(stem) for pattern in patterns] for stem in STEMS]


LAYOUTS = {
    "AIR-Bench Foundation": Layout(
        "Foundation_meta.json",
        as_array(
            [
                {
                    "path": f"{stem}.wav",
                    "question": q,
                    **choice_columns(o),
                    "answer_gt": o[n],
                    "task_name": "Sound",
                    "dataset_name": "zoo",
                    "uniq_id": n,
                }
                for n, stem, q, o in ROWS
            ]
        ),
        files("Sound_zoo/{}.wav"),
        USUAL,
    ),
    "AVQA": Layout(
        "val_qa.json",
        as_array(
            [
                {
                    "id": 180 + n,
                    "video_name": f"{stem}_000030",
                    "video_id": 341 + n,
                    "question_text": q,
                    "multi_choice": o,
                    "answer": n,
                    "question_relation": "Sound",
                    "question_type": "Which",
                }
                for n, stem, q, o in ROWS
            ]
        ),
        files("{}_000030.wav"),
        USUAL,
    ),
    "Clotho-AQA": Layout(
        "clotho_aqa_test.csv",
        as_csv(
            [
                {"file_name": f"{stem} at dawn.wav", "QuestionText": q, "answer": answer, "confidence": "yes"}
                for stem, q, answer in zip(
                    STEMS, ["Is it a bird?", "Is it a harp?", "What swims?"], ["yes", "no", "whale"], strict=True
                )
            ]
        ),
        files("audio_files/{} at dawn.wav"),
        [("Is it a bird?", ["Yes", "No"], "Yes"), ("Is it a harp?", ["Yes", "No"], "No"), ("What swims?", [], "whale")],
    ),
    "Daily-Omni": Layout(
        "qa.json",
        as_array(
            [
                {
                    "Question": q,
                    "Choice": lettered(o, "{A}. {}"),
                    "Answer": "ABC"[n],
                    "video_id": stem,
                    "Type": "Inference",
                    "video_duration": "30s",
                }
                for n, stem, q, o in ROWS
            ]
        ),
        files("{}.wav"),
        USUAL,
    ),
    "MMAU-Pro": Layout(
        "test.parquet",
        as_parquet(
            [
                {
                    "id": f"p{n}",
                    "audio_path": [f"data/{stem}.wav"],
                    "question": q,
                    "answer": o[n],
                    "choices": o,
                    "length_type": "short",
                    "perceptual_skills": ["Timbre"],
                    "reasoning_skills": [],
                    "category": "sound",
                    "transcription": None,
                }
                for n, stem, q, o in ROWS
            ]
        ),
        files("data/{}.wav"),
        USUAL,
    ),
    "MMSU": Layout(
        "train-00000-of-00001.parquet",
        as_parquet(
            [
                {
                    "id": f"s{n}",
                    "task_name": "source",
                    "audio": {"bytes": wav_bytes(f"{stem}.wav"), "path": f"{stem}.wav"},
                    "question": q,
                    **choice_columns(o),
                    "answer_gt": o[n],
                    "category": "Perception",
                    "sub-category": "Sound",
                }
                for n, stem, q, o in ROWS
            ]
        ),
        files("{}.wav"),
        USUAL,
    ),
    "MuChoMusic": Layout(
        "muchomusic.csv",
        as_csv(
            [
                {
                    "question_id": n,
                    "question": q,
                    "correct_answer": o[n],
                    **{f"distractor_{m + 1}_answer": text for m, text in enumerate(o[:n] + o[n + 1 :])},
                    "dataset": "sdd",
                    "dataset_identifier": stem,
                    "music_knowledge": "['melody']",
                    "genre": "Folk",
                    "num_annotations": 3,
                }
                for n, stem, q, o in ROWS
            ]
        ),
        files("sdd/{}.wav"),
        USUAL,
    ),
    "MUSIC-AVQA": Layout(
        "avqa-test.json",
        as_array(
            [
                {
                    "video_id": f"0000027{n}",
                    "question_id": n,
                    "type": '["Audio", "Counting"]',
                    "question_content": q,
                    "templ_values": json.dumps(values),
                    "question_deleted": 0,
                    "anser": answer,
                }
                for n, (q, values, answer) in enumerate(
                    [
                        ("Is the <Object> louder than the <Object>?", ["harp", "tuba"], "no"),
                        ("How many players are there?", [], "two"),
                        ("Where is the <FL> player?", ["first"], "left"),
                    ]
                )
            ]
        ),
        [[f"0000027{n}.wav"] for n in range(3)],
        [
            ("Is the harp louder than the tuba?", [], "no"),
            ("How many players are there?", [], "two"),
            ("Where is the first player?", [], "left"),
        ],
    ),
    "OmniBench": Layout(
        "batch.jsonl",
        as_lines(
            [
                {
                    "task type": "Action",
                    "audio type": "sound",
                    "question": q,
                    "audio content": "A call",
                    "image content": "A field",
                    "audio_path": f"{stem}.mp4.wav",
                    "image_path": f"{stem}.png",
                    "index": n,
                    "answer": o[n],
                    "options": o,
                }
                for n, stem, q, o in ROWS
            ]
        ),
        files("audio/{}.mp4.wav", "image/{}.png"),
        USUAL,
    ),
    "Perception Test": Layout(
        "mc_question_valid.json",
        as_array(
            {
                stem: {
                    "metadata": {"split": "valid", "video_id": stem, "resolution": [720, 1280]},
                    "mc_question": [
                        {"id": 0, "question": q, "options": o, "answer_id": n, "area": "semantics", "tag": ["sound"]}
                    ],
                }
                for n, stem, q, o in ROWS
            }
        ),
        files("{}.wav"),
        USUAL,
    ),
    "SAKURA": Layout(
        "metadata.json",
        as_array(
            {
                f"data/Animal/audio/{stem}.wav": {
                    "attribute_label": stem,
                    "single_instruction": " ".join([q, *lettered(o, "({a}) {}")]),
                    "single_answer": lettered(o, "({a}) {}")[n],
                    "multi_instruction": "What has it? (a) Wings (b) Fins",
                    "multi_answer": "(a) Wings",
                }
                for n, stem, q, o in ROWS
            }
        ),
        files("data/Animal/audio/{}.wav"),
        USUAL,
        ("--map=question=single_instruction", "--map=answer=single_answer"),
    ),
    "WorldSense": Layout(
        "worldsense_qa.json",
        as_array(
            {
                stem: {
                    "video_id": stem,
                    "video_duration": "60s",
                    "domain": "Nature",
                    "audio_class": ["Event"],
                    **{
                        f"task{m}": {
                            "task_type": "Recognition",
                            "question": QUESTIONS[n],
                            "answer": "ABC"[n],
                            "candidates": lettered(OPTIONS[n], "{A}. {}"),
                        }
                        for m, n in enumerate(numbers)
                    },
                }
                for stem, numbers in {"robin": [0, 1], "whale": [2]}.items()
            }
        ),
        [["robin.wav"], ["robin.wav"], ["whale.wav"]],
        USUAL,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_public_layout_is_read_right_and_exported_as_it_came(tmp_path, name):
    layout = LAYOUTS[name]
    put_media(tmp_path / "media", {path for paths in layout.clips for path in paths})
    (tmp_path / layout.file).write_bytes(layout.data)
    command("import", tmp_path / layout.file, "--name=b", "--media", tmp_path / "media", *layout.flags)

    command("export", "b", "--all", "--as=earmark", "--to", tmp_path / "read")
    contents = [item.current.content for item in Item.objects.order_by("position")]
    order = sorted if name == "MuChoMusic" else list
    assert [
        (each.question, order(option.text for option in each.options), each.reference or each.key_option.text)
        for each in contents
    ] == [(question, order(options), right) for question, options, right in layout.items]
    assert [[(tmp_path / "read" / media.place).read_bytes() for media in each.all_media()] for each in contents] == [
        [(tmp_path / "media" / path).read_bytes() for path in paths] for paths in layout.clips
    ]
    assert set(Finding.objects.values_list("code", flat=True)) <= {"tiny-image", "blank-image"}

    command("export", "b", "--all", "--to", tmp_path / "out")
    again = command("import", tmp_path / "out" / layout.file, "--name=b", "--even-if-exported", *layout.flags)
    assert (again["added"], again["changed"], again["removed"]) == (0, 0, 0)
    assert layout.file.endswith("parquet") or (tmp_path / "out" / layout.file).read_bytes() == layout.data
