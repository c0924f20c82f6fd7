"""What in a page could run as code, or style it, without being one of the site's files."""

import re
from html.parser import HTMLParser

_ADDRESSES = {"href", "src", "action", "formaction", "xlink:href"}


class _Search(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self.tags = [], set()

    def handle_starttag(self, tag, pairs):
        self.tags.add(tag)
        attributes = {name: value or "" for name, value in pairs}
        is_file_or_data = "src" in attributes or attributes.get("type") == "application/json"
        if tag in ("style", "iframe", "object", "embed", "base") or (tag == "script" and not is_file_or_data):
            self.found.append(f"<{tag}>")
        for name, value in attributes.items():
            is_code = name in _ADDRESSES and re.match(r"(java|vb)script:|data:text", re.sub(r"[\0- ]", "", value), re.I)
            if name == "style" or name.startswith(("on", "hx-on")) or is_code:
                self.found.append(f"<{tag} {name}={value}>")


def _searched(html):
    search = _Search()
    search.feed(html)
    return search


def inline_code(html):
    return _searched(html).found


def tags_in(html):
    return _searched(html).tags
