"""Only a kind's own modules and templates may ask which kind a study has."""

import ast
import re

import pytest

from annotation.kinds import all_kinds
from annotation.kinds.base import Kind
from tests.plain.project.helpers import ROOT, SOURCE

MAY_NAME_ANY = ("annotation/kinds/", "annotation/migrations/", "annotation/services/demo/")
# This code is exported to a harness. It knows no studies, and its kinds are those of media.
MAY_NAME_ANY += ("annotation/targets/shipped/",)


def own_folders(kind):
    named = (getattr(kind, each) for each in ("workflow_class", "report_class", "form_class"))
    own = set(named) - {Kind.workflow_class, Kind.report_class, Kind.form_class}
    return (f"templates/kinds/{kind.name}/", *("/".join(name.split(".")[:-2]) + "/" for name in own))


def conditions_in_python(source):
    """Yield the text of each comparison, query condition, type check and `match`."""
    for node in ast.walk(ast.parse(source)):
        is_condition = isinstance(node, ast.keyword) and "kind_name" in (node.arg or "")
        is_type_check = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("isinstance", "issubclass")
        if is_condition or is_type_check or isinstance(node, ast.Compare | ast.Match):
            yield ast.unparse(node)


def conditions_in_template(source):
    return re.findall(r"{% (?:el)?if (.*?) %}", source)


def singles_out(text, kind):
    # "image" is also a type of media, so the text must be about a kind. A kind's aspect nearly always gives it away.
    named = (
        rf"""["']{kind.name}["']|\b{type(kind).__name__}\b|\bKIND\b|kind(_named\(.*\))?\.aspect (==|!=|in|not|is) """
    )
    return "kind" in text and bool(re.search(named, text))


def test_no_code_outside_a_kinds_own_modules_asks_for_it():
    conditions = {path.as_posix(): list(conditions_in_python((ROOT / path).read_bytes())) for path in SOURCE}
    for path in (ROOT / "templates").rglob("*.html"):
        conditions[path.relative_to(ROOT).as_posix()] = conditions_in_template(path.read_text())
    found = {
        (path, text)
        for kind in all_kinds().values()
        for path in conditions
        if not path.startswith(MAY_NAME_ANY + own_folders(kind))
        for text in conditions[path]
        if singles_out(text, kind)
    }
    assert found == set()


@pytest.mark.parametrize(
    ("find", "source", "is_found"),
    [
        (conditions_in_python, "study.kind_name == 'image'", True),
        (conditions_in_python, "study.kind.name in ('image', 'other')", True),
        (conditions_in_python, "studies.filter(kind_name=ImageReview.name)", True),
        (conditions_in_python, "isinstance(study.kind, ImageReview)", True),
        (conditions_in_python, "study.kind.aspect != Aspect.QUESTION", True),
        (conditions_in_python, "asset.type == 'image'", False),
        (conditions_in_template, '{% if a %}{% elif study.kind_name == "image" %}', True),
        (conditions_in_template, '<a href="?kind=image">', False),
    ],
)
def test_the_search_finds_each_way_of_asking(find, source, is_found):
    assert any(singles_out(text, all_kinds()["image"]) for text in find(source)) == is_found
