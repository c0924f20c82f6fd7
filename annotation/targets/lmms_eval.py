"""A task for lmms-eval: a YAML file, its helper, a table of prompts, and the media as files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import IO, Any

from annotation.targets.base import Carried, Sample, Shipment, StoredMedia, Target, Written
from annotation.targets.packing import (
    PROMPT_AND_RULE,
    copied_source,
    label_rule,
    media_path,
    text_file,
    used_media,
    write_parquet,
)
from annotation.targets.prompts import Piece, answer_to, asset_of, messages_of, why_unscorable, with_numbered_media

_TASK = """task: {name}
dataset_path: parquet
dataset_kwargs:
  data_files:
    test: !function utils.DATA_FILES
test_split: test
output_type: generate_until
doc_to_messages: !function utils.doc_to_messages
doc_to_visual: !function utils.doc_to_visual
doc_to_text: prompt
doc_to_target: target
process_results: !function utils.process_results
lmms_eval_specific_kwargs: !function utils.MODELS
generation_kwargs:
  max_new_tokens: 4096
  temperature: 0
  do_sample: false
metadata:
  version: 2
metric_list:
  - metric: replies
    aggregation: !function utils.count_replies
    higher_is_better: true
  - metric: failed_requests
    aggregation: !function utils.count_failures
    higher_is_better: false
"""
_ACCURACY = """  - metric: accuracy
    aggregation: mean
    higher_is_better: true
"""
_USAGE = """Run it with lmms-eval, with your model in place of `dummy`:

```sh
lmms-eval --include_path . --tasks {name} --model dummy --log_samples --output_path logs
```

lmms-eval 0.7.3 needs `filelock<4`. A reply may have 4,096 tokens. For a model that thinks for longer, add \
`--gen_kwargs max_new_tokens=16384`.

{rule} Nor are free-text items, which need a judge. A request that fails is not a wrong answer: it is left out of \
`accuracy`, and counted in `failed_requests`.

A chat model gets the media files, each in its place in the prompt. A model of lmms-eval's older, “simple” kind \
takes its media apart from one text. It gets them in the same order, with clips decoded and averaged to one channel, \
and the text names them: `B. [audio 3]`.

With `--model openai` or `vllm`, each clip is sent inside the request as an `audio_url`, which vLLM's server reads. \
OpenAI's own API wants `input_audio` instead: add `--force_simple`. A model that takes only a video's frames also gets \
the video's sound as a clip.

To bring the results back, upload the `*_samples_*.jsonl` file from `logs/` under Models → Add a run, or run \
`earmark outputs BENCHMARK logs --name NAME`."""


class LmmsEval(Target):
    name = "lmms-eval"
    title = "lmms-eval"
    has_label_rule = True

    def obstacle(self, sample: Sample, media: Mapping[str, StoredMedia]) -> str:
        return why_unscorable(sample.content)

    def files(self, shipment: Shipment) -> Iterator[Written | Carried]:
        has_keys = any(sample.content.key for sample in shipment.samples)
        yield text_file("task.yaml", _TASK.format(name=json.dumps(shipment.name)) + _ACCURACY * has_keys)
        yield copied_source("utils.py", "targets/shipped/lmms_eval_utils.py")
        yield label_rule()
        # In JSON Lines, `datasets` would guess the types, and take an answer such as 2020-01-01 for a time.
        for split, samples in shipment.by_split().items():
            yield Written(self.data_file(split), partial(_write, shipment, samples), is_data=True)
        yield from (Carried(media_path(asset, stored), asset) for asset, stored in used_media(shipment).items())

    def usage(self, shipment: Shipment) -> str:
        return _USAGE.format(name=shipment.name, rule=PROMPT_AND_RULE)


def _write(shipment: Shipment, samples: Sequence[Sample], file: IO[bytes]) -> None:
    import pyarrow as pa

    text = pa.string()
    message = pa.struct([("parts", pa.list_(pa.struct([("type", text), ("value", text)])))])
    texts = dict.fromkeys(("bundle", "id", "item", "language", "prompt", "target"), text)
    kept = dict.fromkeys((name for sample in shipment.samples for name in sample.content.tags), text)
    tags = {"tags": pa.struct(kept)} if kept and shipment.is_hidden else {}
    schema = pa.schema({**texts, "is_scored": pa.bool_(), "messages": pa.list_(message), **tags})
    write_parquet(file, schema, ((_row(sample, shipment), 0) for sample in samples))


def _row(sample: Sample, shipment: Shipment) -> dict[str, Any]:
    def part(piece: Piece) -> dict[str, str]:
        if isinstance(piece, str):
            return {"type": "text", "value": piece}
        stored = shipment.media[asset_of(piece)]
        return {"type": stored.type, "value": media_path(asset_of(piece), stored)}

    return {
        "bundle": shipment.name,
        "id": sample.id,
        "item": sample.item_id,
        "language": sample.language,
        "prompt": with_numbered_media(sample.content, shipment.media),
        "target": answer_to(sample.content),
        "is_scored": sample.content.key is not None,
        "messages": [{"parts": list(map(part, pieces))} for pieces in messages_of(sample.content)],
        "tags": dict(sample.content.tags),
    }


TARGET = LmmsEval()
