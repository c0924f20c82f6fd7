"""Read the site's pages as a person would."""

import html
import re
from collections import Counter

AGREEMENT_PAGE = "/studies/s/agreement/"


def words(reply):
    assert reply.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", reply.text)).split())


def crawl(client, queries_per_path=1000):
    pages, queue, visits = {}, ["/"], Counter()
    while queue:
        if (url := queue.pop()) not in pages:
            path, _, query = url.partition("?")
            visits[path] += bool(query)
            if query and visits[path] > queries_per_path:
                continue
            reply = client.get(url, follow=True)
            assert reply.status_code == 200, url
            if not reply["Content-Type"].startswith("text/html"):
                continue
            pages[url] = reply.text
            queue += [html.unescape(link) for link in re.findall(r'<a [^>]*href="(/[^"]*)"', reply.text)]
    return pages
