import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = [*ROOT.glob("docs/tutorial/*.md"), *ROOT.glob("docs/how-to/*.md")]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_has_its_page_and_heading():
    links = [
        (page, (page.parent / path if path else page), anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    ]
    assert len(links) > 100
    assert [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []


def test_what_a_guide_prints_in_bold_is_a_label_on_a_screen():
    sources = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("annotation/**/*.py")]
    screens = "".join(source.read_text() for source in sources)
    labels = {(page.name, label) for page in GUIDES for label in re.findall(r"\*\*(.+?)\*\*", prose(page))}
    assert len(labels) > 50
    whole = r"""[>"'}]\s*%s\s*[<"'{:]"""
    assert sorted(each for each in labels if not re.search(whole % re.escape(each[1]), screens)) == []
