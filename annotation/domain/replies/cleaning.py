"""Take away what surrounds a model's own words: an echoed prompt, its thinking, and markup."""

import re
import unicodedata

from annotation.domain.item import Content
from annotation.domain.replies.label_rule import without_thinking

_ROLE = re.compile(
    r"(?:^|\n|<\|im_start\|>)assistant[ \t]*\n|\b(?i:assistant):|\[/INST\]|<start_of_turn>model"
    r"|<\|assistant\|>|assistant<\|end_header_id\|>"
)
_MARKUP = re.compile(r"[*`$]|__|\\(?:text|textbf|mathrm)\b|</?(?:b|strong|s|answer)>|<\|\w{1,20}\|>|\\[()\[\]]")
_BOXED = re.compile(r"\\boxed\b")
_BRACKETS = str.maketrans("【】〔〕[]’‘", "()()()''")
_BETWEEN_OPTIONS = r"[\W_]{0,8}(?:(?:or|and) )?(?:(?:option |audio )?[a-z1-9][\W_]{1,4})?"


def plain(text: str) -> str:
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text)).translate(_BRACKETS)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def own_words(reply: str, content: Content) -> str:
    said = without_thinking(_ROLE.split(reply)[-1])
    said, question = plain(_BOXED.sub(" final answer: ", said)), plain(content.question)
    if question and said.startswith(question):
        said = _after_options(said.removeprefix(question), content)
    return said.strip()


def _after_options(said: str, content: Content) -> str:
    texts = [re.escape(plain(option.text)) for option in content.options]
    listed = re.search(_BETWEEN_OPTIONS.join(texts), said, re.IGNORECASE) if len(texts) > 1 and all(texts) else None
    return said[listed.end() :] if listed else said
