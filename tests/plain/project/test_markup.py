import re
from pathlib import Path

import pytest

from annotation.domain.markdown import as_html
from tests.support.markup import inline_code, tags_in

TEMPLATES = Path(__file__).parents[3] / "templates"
HOSTILE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "<style>* {display: none}</style>",
    "<svg onload=alert(1)>",
    '<form action="https://example.org"><input name=key></form>',
    "[a](javascript:alert(1))",
    "[a](JaVaScRiPt:alert(1))",
    "[a](&#106;avascript:alert(1))",
    "[a](java&#9;script:alert(1))",
    "[a]( \x01javascript:alert(1))",
    "[a][b]\n\n[b]: vbscript:x",
    "<javascript:alert(1)>",
    "[a](data:text/html;base64,PHNjcmlwdD4=)",
    '[a](https://example.org "\\" onclick=\\"alert(1)")',
    "![a](https://example.org/tracker.png)",
    '```"><script>alert(1)</script>\nx\n```',
    "| a | b |\n|:-:|--:|\n| <b onclick=x> | 2 |",
    "> " * 5000 + "deep",
    "[" * 5000,
]
PROSE = {"p", "a", "pre", "code", "blockquote", "table", "thead", "tbody", "tr", "th", "td"}


def test_the_search_finds_each_kind_of_inline_code():
    page = '<script>1</script><style></style><a style="x" onclick="y" hx-on:click="z" href=" javascript:1">'
    assert len(inline_code(page)) == 6


def test_no_template_has_inline_script_or_style():
    pages = {path: re.sub(r"{%.*?%}|{{.*?}}", " ", path.read_text()) for path in TEMPLATES.rglob("*.html")}
    assert len(pages) > 100
    assert {path: found for path, page in pages.items() if (found := inline_code(page))} == {}


@pytest.mark.parametrize("markdown", HOSTILE, ids=range(len(HOSTILE)))
def test_markdown_yields_only_prose(markdown):
    html = as_html(markdown)
    assert inline_code(html) == []
    assert tags_in(html) <= PROSE
