from dataclasses import replace
from random import Random

import pytest
from django.template.loader import get_template

from annotation.domain.errors import Refusal
from annotation.domain.item import Content, Option, Turn
from annotation.kinds import all_kinds
from annotation.kinds.base import Response

CONTENT = Content((Turn("?"),), (Option("o0", "dog"), Option("o1", "cat")), key="o0", tags={"tag": "secret"})
ACCEPTING_FORMS = {"baseline": lambda order: {"choice": order.index("o0")}}


@pytest.fixture(params=all_kinds())
def kind(request):
    return all_kinds()[request.param]


def test_a_kind_has_its_templates(kind):
    for name in ("annotate", "report"):
        assert get_template(f"kinds/{kind.name}/{name}.html")


def test_a_kinds_first_screen_does_not_depend_on_the_key(kind):
    order = kind.order_options(CONTENT, kind.clean_settings({}), Random(1))
    assert order == kind.order_options(replace(CONTENT, key="o1"), kind.clean_settings({}), Random(1))
    assert kind.screen(CONTENT, order) == kind.screen(replace(CONTENT, key="o1", tags={}), order)


def test_a_kind_reads_its_form_gives_it_back_and_accepts_by_it(kind):
    order = ["o1", "o0"]
    form = ACCEPTING_FORMS[kind.name](order)
    data = kind.read_answer(form, order)
    assert kind.recall(data) == form
    assert kind.objection([Response(1, 1, person, CONTENT, "hash", data) for person in (1, 2)]) is None
    with pytest.raises(Refusal):
        kind.read_answer({}, order)


def test_with_no_answers_a_kinds_figures_are_undefined_with_a_reason(kind):
    assert all(each.value is None and each.reason for each in kind.figures([]).agreement.estimates().values())
