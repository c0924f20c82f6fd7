"""Turn an owner's Markdown into HTML that is safe to show."""

from markdown_it import MarkdownIt

# This preset escapes HTML and refuses script links. Images are off because they would call other sites.
_MARKDOWN = MarkdownIt("js-default").disable("image")


def as_html(markdown: str) -> str:
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:
        # A table's alignment comes as inline style, which the content security policy forbids.
        if style := token.attrs.pop("style", None):
            token.attrs["align"] = str(style).removeprefix("text-align:")
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
