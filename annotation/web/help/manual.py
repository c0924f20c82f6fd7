"""Render and search the manual's Markdown pages. A page's name is its path in docs/, without the suffix."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import log
from pathlib import Path

from django.conf import settings
from markdown_it import MarkdownIt
from markdown_it.token import Token

INDEX = "README"
_FILLERS = {"a", "an", "are", "can", "do", "does", "how", "i", "is", "my", "of", "the", "to", "what", "which", "why"}
# This preset escapes raw HTML.
_MARKDOWN = MarkdownIt("js-default")


@dataclass
class Section:
    page: str
    anchor: str
    heading: str
    level: int
    text: str = ""


@dataclass(frozen=True)
class Page:
    html: str
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.sections[0].heading


@cache
def files() -> dict[str, Path]:
    """Return every page, picture and example by its name. No address can reach any other file."""
    root: Path = settings.EARMARK_MANUAL
    found = sorted([*root.rglob("*.md"), *root.rglob("*.png"), *root.rglob("*.zip")])
    return {file.relative_to(root).as_posix().removesuffix(".md"): file for file in found}


@cache
def page_named(name: str) -> Page:
    tokens = _MARKDOWN.parse(files()[name].read_text(encoding="utf-8"))
    sections: list[Section] = []
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            heading = _text_of(following)
            # GitHub's rule, so that one link works both there and here.
            token.attrs["id"] = anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            sections.append(Section(name, anchor, heading, int(token.tag[1])))
        elif following.content:
            sections[-1].text += _text_of(following) + " "
        # A table's alignment comes as inline style, which the content security policy forbids.
        token.attrs.pop("style", None)
        for child in following.children or ():
            if child.type == "link_open" and "://" not in (target := str(child.attrs["href"])):
                child.attrs["href"] = re.sub(r"\.md(?=#|$)", "", target.replace(f"{INDEX}.md", "./"))
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    html = html.replace("<table>", '<div class="scroll" tabindex="0" role="group" aria-label="Table"><table>')
    return Page(html.replace("</table>", "</table></div>"), sections)


@cache
def contents() -> dict[str, list[tuple[str, str]]]:
    """Return the name and title of each page that the index lists, under the index's main headings."""
    parts: dict[str, list[tuple[str, str]]] = {}
    for part in files()[INDEX].read_text(encoding="utf-8").split("\n## ")[1:]:
        links = re.findall(r"(?m)^- \[(.+?)\]\((.+?)\.md\)", part)
        parts[part.partition("\n")[0]] = [(name, title) for title, name in links]
    return parts


def search(query: str) -> list[tuple[str, Section]]:
    """Return the sections that have words of the query, best first, each with its page's title."""
    listed = [
        (title, each) for part in contents().values() for name, title in part for each in page_named(name).sections
    ]
    scores: dict[int, float] = defaultdict(float)
    for word in set(re.findall(r"\w+", query.casefold())[:20]) - _FILLERS:
        # Without its ending, "clips" also finds "clip", and "paying" finds "payments".
        finds = re.compile(r"\b" + re.sub(r"(?<=\w{3})(s|ed|ing|e)$", "", word), re.IGNORECASE).findall
        weights = {
            number: weight
            for number, (title, section) in enumerate(listed)
            if (weight := 2 * bool(finds(f"{title} {section.heading}")) + len(finds(section.text)) ** 0.25)
        }
        for number, weight in weights.items():
            # A rare word says more about what the reader wants.
            scores[number] += weight * log(1 + len(listed) / len(weights))
    return [listed[number] for number in sorted(scores, key=lambda number: (-scores[number], number))]


def _text_of(token: Token) -> str:
    if token.children is None:
        return token.content
    return "".join(" " if child.type == "softbreak" else child.content for child in token.children)
