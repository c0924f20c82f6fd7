"""Load bundles that have splits with Hugging Face datasets, and give chat messages to a transformers processor."""

import contextlib
import wave
from pathlib import Path

import datasets
import transformers
from recording import REPORT, main
from tokenizers import Tokenizer, models

# As many models' templates do, it tests for keys as well as types, and refuses two user messages in a row.
TEMPLATE = (
    "{% for message in messages %}"
    "{% if (message.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('Two in a row') }}{% endif %}"
    "[{{ message.role }}]{% for part in message.content %}"
    "{% if part.type == 'image' or 'image' in part %}<image>{% elif part.type == 'audio' or 'audio' in part %}<audio>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}{% endfor %}"
)


class Recording(transformers.ProcessorMixin):
    """A processor without a model. Finding the media in the messages is the library's own code."""

    def __init__(self, tokenizer, feature_extractor, chat_template):
        super().__init__(tokenizer, feature_extractor, chat_template=chat_template)

    def __call__(self, text, images=None, audio=None, **_):
        pictures = transformers.image_utils.load_images([each for own in images or [] for each in own])
        self.given = {"text": text, "seconds": audio or [], "images": len(pictures)}
        return transformers.BatchFeature({"input_ids": [[0]]})


def seconds_of(path, **_):
    with wave.open(path) as clip:
        return clip.getnframes() / clip.getframerate()


def work(jobs):
    # Its own loader of clips needs packages that no harness brings.
    transformers.processing_utils.load_audio = seconds_of
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.WordLevel({"?": 0}, "?")))
    processor = Recording(tokenizer, transformers.WhisperFeatureExtractor(), TEMPLATE)

    def described(row):
        if "messages" in row:
            processor.apply_chat_template(row["messages"], tokenize=True, return_dict=True)
            return {"id": row["id"], **processor.given}
        return {"id": row["id"], "answer": row["answer"], "has_clips": all(row[name]["bytes"] for name in row["media"])}

    for folder, code in jobs:
        with contextlib.chdir(folder):
            exec(code, {})
            splits = datasets.load_dataset(folder)
            REPORT[Path(folder).name] = {
                name: list(map(described, rows.to_list() if "media" in rows.features else rows))
                for name, rows in splits.items()
            }


main(work)
