"""Random benchmarks in every shape and in mixtures: each is read right, exported unchanged, and takes edits."""

import json
from dataclasses import replace
from random import Random

import pytest

from annotation.domain.edits import Edit
from annotation.domain.item import Media
from annotation.formats.shapes import Shape
from tests.support.layouts import Reader, source_of
from tests.support.random_benchmarks import TRAITS, RandomBenchmark


def said(content, *, is_ordered):
    """What an item says, whatever its options' ids."""
    options = [option.text for option in content.options]
    [turn] = content.turns
    return {
        "question": turn.text,
        "clips": [media.asset or media.path for media in turn.media],
        "options": options if is_ordered else sorted(options),
        "key": content.key_option.text if content.key_option else "several" if content.has_several_keys else None,
        "reference": content.reference,
        "topic": content.tags["topic"],
    }


def as_meant(meant, *, is_ordered):
    return {
        "question": meant.question,
        "clips": [meant.clip],
        "options": meant.options if is_ordered else sorted(meant.options),
        "key": "several" if len(meant.keys) > 1 else next(iter(meant.keys), None),
        "reference": meant.reference,
        "topic": meant.topic,
    }


def edited(content, traits, random):
    """Apply a few edits of the sorts that the shape can hold."""
    ids = [option.id for option in content.options]
    questions = [content.question.replace("harp", "old flute"), f"Tell me: {content.question}", "Was ist das, äh?"]
    edits = [Edit(turns=[random.choice(questions)]), Edit(tags={"topic": "Speech"})]
    if content.reference:
        edits.append(Edit(reference="A new answer\n" + content.reference.partition("\n")[0]))
    else:
        edits.append(Edit(key=random.choice(ids)))
    if ids and traits["options"] != "yes-no":
        edits.append(Edit(options={random.choice(ids): "Something new, 新"}))
        edits += [Edit(options={"added": "One more"}, key=random.choice([None, "added"]))] * (len(ids) < 4)
    for edit in random.sample(edits, random.randint(1, 3)):
        content = edit.applied_to(content)
    if len(ids) > 2 and content.key and random.random() < 0.3:
        content = Edit(removed=[random.choice([each for each in ids if each != content.key])]).applied_to(content)
    if traits["media"] != "data" and random.random() < 0.3:
        content = content.map_media(lambda media: Media(f"new/{random.randbytes(4).hex()}.wav"))
    return content


def exported(data, contents):
    """Write the entries that have a content, through the shape as it is stored."""
    shape = Shape.from_json(data.shape.format.name, json.loads(json.dumps(data.shape.to_json())))
    sources = {number: source_of(data.entries[number]) for number in contents}
    for number, content in contents.items():
        shape.require_expressible(content, sources[number])
    [layout] = shape.layouts.values()
    records = [shape.write(content, sources[number]) for number, content in contents.items()]
    return b"".join(layout.write(records, lambda sha256: data.embedded[sha256].read_bytes()))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("records", TRAITS["records"])
def test_a_random_benchmark_is_read_exported_and_edited(tmp_path, records, seed):
    read = Reader(tmp_path)
    for options in TRAITS["options"]:
        random = Random(f"{records} {options} {seed}")
        made = RandomBenchmark(random, records=records, options=options)
        ordered = {"is_ordered": "distractor" not in options}
        data = read(made.bytes, made.name)
        contents = dict(enumerate(item.content for item in data.items))
        assert [said(each, **ordered) for each in contents.values()] == [as_meant(m, **ordered) for m in made.meant]

        if made.name.endswith("parquet"):
            assert read.table(exported(data, contents)) == read.table(made.bytes)
        else:
            assert exported(data, contents) == made.bytes

        # Most items keep their clip, so that the column is still known by its values.
        for number in random.sample(list(contents), 1 + (len(contents) > 4)):
            contents[number] = edited(contents[number], made.traits, random)
        if random.random() < 0.3 and len(contents) > 4:
            del contents[random.choice(list(contents))]
        again = read(exported(data, contents), made.name, *data.shape.format.mapping_pairs())
        topics = [replace(c, tags={"topic": c.tags["topic"].lower()}) for c in contents.values()]
        back = [replace(i.content, tags={"topic": i.content.tags["topic"].lower()}) for i in again.items]
        assert [said(each, **ordered) for each in back] == [said(each, **ordered) for each in topics], made.traits
