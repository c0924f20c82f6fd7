"""Run lmms-eval's own OpenAI-compatible and vLLM models against the test's mock endpoint.

vLLM's engine needs a GPU. A stand-in takes its place, and posts to the mock what lmms-eval hands it.
"""

import json
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import SimpleNamespace
from urllib.request import urlopen

from recording import ALLOWED, main, run_commands


class Engine:
    def __init__(self, model, base_url, **_):
        self.model, self.url = model, f"{base_url}/chat/completions"

    def chat(self, messages, sampling_params, **_):
        return [self._post(each, parameters) for each, parameters in zip(messages, sampling_params, strict=True)]

    def _post(self, messages, parameters):
        body = json.dumps({"model": self.model, "messages": messages, **parameters}).encode()
        with urlopen(self.url, body) as reply:
            text = json.load(reply)["choices"][0]["message"]["content"]
        return SimpleNamespace(outputs=[SimpleNamespace(text=text)])


def work(jobs):
    ALLOWED.add(("127.0.0.1", jobs["port"]))
    sys.modules["vllm"] = vllm = module_from_spec(ModuleSpec("vllm", None))
    vllm.LLM, vllm.SamplingParams = Engine, dict
    run_commands(jobs["commands"])


main(work)
