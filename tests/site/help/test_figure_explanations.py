"""Every figure has a "?" that leads to its entry in the manual."""

import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

from annotation.models import Run, Study
from annotation.stats.agreement import TITLES
from annotation.templatetags.explanations import coefficient_entry
from annotation.web.help.manual import page_named
from tests.site.helpers.demo import copy_demo
from tests.site.helpers.driving import command, signed_in

TEMPLATES = {
    path: path.read_text(encoding="utf-8") for path in (Path(__file__).parents[3] / "templates").rglob("*.html")
}
OF_FIGURES = ("agreement", "runs", "kinds", "parts")


class _Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in ("input", "meta", "link", "img", "br"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)


def having(element, css_class):
    return [each for each in element.iter() if css_class in (each.get("class") or "").split()]


def figures_on(html):
    """Yield the text of each figure, and whether one of its labels has a "?"."""
    tree = _Tree()
    tree.feed(html[html.index("<main") : html.index("</main>") + len("</main>")])
    main = tree.builder.close()
    parents = {child: parent for parent in main.iter() for child in parent}
    terms = [value for facts in having(main, "figures") for value in facts.iter("dd")]
    for figure in having(main, "headline") + having(main, "value") + terms:
        text = " ".join("".join(figure.itertext()).split())
        yield text, any(having(label, "explain") for label in labels_of(figure, parents))


def labels_of(figure, parents):
    place = figure
    while place.tag not in ("dd", "td", "section"):
        place = parents[place]
    row = list(parents[place])
    if place.tag == "section":
        return [next(place.iter("h2"))]
    if place.tag == "dd":
        return [row[row.index(place) - 1]]
    table = parents[parents[parents[place]]]
    column = table.find("thead/tr")[row.index(place)]
    # Where the columns are models or positions, the card's heading names the figure.
    is_crossed = re.fullmatch("Figures by (tag|language|direction)|Position bias", parents[table].get("aria-label", ""))
    heading = [next(parents[parents[table]].iter("h2"))] if is_crossed and table.get("class") == "scores" else []
    return [column, row[0], *heading]


def test_every_figure_in_the_demo_has_an_explanation():
    copy_demo()
    admin = signed_in(command("signin")["link"])
    parts = ("?by=skill", "agreement/?by=skill", "annotators/")
    paths = [f"/studies/{name}/{part}" for name in Study.objects.values_list("name", flat=True) for part in parts]
    paths += ["/studies/demo-baseline/agreement/pairs/", "/benchmarks/demo/models/?by=skill"]
    paths += ["/benchmarks/demo/suspects/", *(f"/runs/{run.pk}/" for run in Run.objects.all())]
    found = [(path, *figure) for path in paths for figure in figures_on(admin.get(path).text)]
    assert len(found) > 400
    assert [(path, text) for path, text, is_explained in found if not is_explained] == []


def test_a_figure_without_an_explanation_is_noticed():
    facts = '<dt>A<a class="explain"></a></dt><dd>1%</dd><dt>B</dt><dd>2%</dd>'
    assert dict(figures_on(f'<main><dl class="figures">{facts}</dl></main>')) == {"1%": True, "2%": False}


def test_figures_that_the_demo_does_not_show_have_an_explanation_too():
    sources = [text for path, text in TEMPLATES.items() if set(path.parts[-3:-1]) & set(OF_FIGURES)]
    labels = re.findall(r'<dt>(.*?)</dt><dd>{% include "parts/(?:estimate|mean)', "\n".join(sources))
    assert len(labels) > 25
    assert [label for label in labels if "{% explain" not in label] == []


def test_each_explanation_has_an_entry_and_each_entry_is_used():
    used = set(re.findall(r'(?:{% explain |explanation=)"(.+?)"', "\n".join(TEMPLATES.values())))
    page = page_named("reference/figures")
    entries = {section.anchor for section in page.sections if section.level == 3}
    assert used | set(map(coefficient_entry, TITLES)) == entries
    assert all('href="' in entry for entry in page.html.split("<h3")[1:])
