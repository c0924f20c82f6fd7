"""Read the site's pages as a person would."""

import html
import re
from collections import Counter

AGREEMENT_PAGE = "/studies/s/agreement/"


def words(reply):
    assert reply.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", reply.text)).split())


def crawl(client, queries_per_path=1000, in_steps=iter):
    """Follow every link from the home page, and return each page's text by its address."""
    pages, queue, seen, visits = {}, ["/"], set(), Counter()

    def addresses():
        while queue:
            if (url := queue.pop()) not in seen:
                seen.add(url)
                path, _, query = url.partition("?")
                visits[path] += bool(query)
                if not query or visits[path] <= queries_per_path:
                    yield url

    for url in in_steps(addresses()):
        reply = client.get(url, follow=True)
        assert reply.status_code == 200, url
        if reply["Content-Type"].startswith("text/html"):
            pages[url] = reply.text
            queue += [html.unescape(link) for link in re.findall(r'<a [^>]*href="(/[^"]*)"', reply.text)]
    return pages
