"""Conversations for training, as the chat templates of Hugging Face `transformers` take them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import IO, Any

from annotation.targets.base import Carried, Sample, Shipment, StoredMedia, Target, Written
from annotation.targets.packing import load_command, media_path, used_media
from annotation.targets.prompts import Piece, answer_to, asset_of, one_message, why_unscorable

_USAGE = """Load it with Hugging Face `datasets`:

```sh
{command}
```

Give a row's `messages` to your processor's `apply_chat_template`. Media paths are relative to this folder, so run \
your script here, or put the folder in front of each `path`.

| Column | Holds |
|---|---|
| `id`, `item`, `language` | The row's own id, its item's, and the language of its texts |
| `messages` | The user's message, with parts of the types `text`, `audio`, `image` and `video`. Then the assistant's \
answer: the key's label, or a free-text item's reference answer. There is no answer where the key is withheld |
| `answer_text` | The text of the correct option, for training on that instead of its label |"""


class Chat(Target):
    name = "chat"
    title = "Chat messages, for training a model"

    def data_file(self, split: str) -> str:
        return f"data/{split}.jsonl"

    def obstacle(self, sample: Sample, media: Mapping[str, StoredMedia]) -> str:
        return why_unscorable(sample.content)

    def files(self, shipment: Shipment) -> Iterator[Written | Carried]:
        for split, samples in shipment.by_split().items():
            yield Written(self.data_file(split), partial(_write, samples, shipment.media), is_data=True)
        yield from (Carried(media_path(asset, stored), asset) for asset, stored in used_media(shipment).items())

    def usage(self, shipment: Shipment) -> str:
        return _USAGE.format(command=load_command("json", {each: self.data_file(each) for each in shipment.by_split()}))


def _write(samples: Sequence[Sample], media: Mapping[str, StoredMedia], file: IO[bytes]) -> None:
    file.writelines(json.dumps(_record(sample, media), ensure_ascii=False).encode() + b"\n" for sample in samples)


def _record(sample: Sample, media: Mapping[str, StoredMedia]) -> dict[str, Any]:
    def part(piece: Piece) -> dict[str, str]:
        if isinstance(piece, str):
            return {"type": "text", "text": piece}
        # Not "audio" or "image" as the key: `datasets` may give every part every key, and templates test for those.
        return {"type": media[asset_of(piece)].type, "path": media_path(asset_of(piece), media[asset_of(piece)])}

    content = sample.content
    messages = [{"role": "user", "content": list(map(part, one_message(content)))}]
    if answer := answer_to(content):
        messages.append({"role": "assistant", "content": [part(answer)]})
    said = content.key_option.text if content.key_option else content.reference
    return {
        "id": sample.id,
        "item": sample.item_id,
        "language": sample.language,
        "messages": messages,
        "answer_text": said,
    }


TARGET = Chat()
