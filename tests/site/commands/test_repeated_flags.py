"""A flag that is given twice adds up or is refused. It never keeps the last value in silence."""

import argparse

import pytest
from django.core.management import CommandError, load_command_class

from review_app.cli import COMMANDS
from tests.site.helpers.driving import add_study, command

REFUSED = (SystemExit, CommandError)


@pytest.mark.parametrize("name", COMMANDS)
def test_no_flag_of_any_command_keeps_only_its_last_value(name):
    parser = load_command_class("annotation", name).create_parser("earmark", name)
    for action in parser._actions:
        if not action.option_strings or action.nargs == 0:
            continue
        flag, options = action.option_strings[0], argparse.Namespace(**{action.dest: None})
        action(parser, options, "1", flag)
        if isinstance(getattr(options, action.dest), list):
            action(parser, options, "2", flag)
            assert getattr(options, action.dest) == ["1", "2"]
        else:
            with pytest.raises(argparse.ArgumentError, match="given twice"):
                action(parser, options, "2", flag)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "s", "--by=task", "--by=level"], "--by: it was given twice, as 'task' and 'level'"),
        (["export", "b", "--to=out", "--language=de", "--lang=fr"], "--language: it was given twice"),
        (["study", "t", "--benchmark=b", "--kind=baseline", "--set=listen=none", "--set=listen=full"], "'listen'"),
        (["safeguards", "s", "--explain=item-0=One", "--explain=item-0=Two"], "'item-0' was given twice"),
        (["invite", "s", "Rater", "--language=de:native", "--language=DE:3"], "German was given twice"),
        (["import", "x.csv", "--name=c", "--map=key=text", "--map=key=from-1"], "key= was given twice"),
        (["import", "x.csv", "--name=c", "--map=separator=;", "--map=separator=|"], "separator= was given twice"),
    ],
)
def test_two_values_for_one_thing_are_refused_by_name(study, arguments, message):
    study()
    with pytest.raises(REFUSED, match=message):
        command(*arguments)


def test_the_same_value_twice_is_harmless(imported):
    imported(2)
    assert add_study("s", 3, *["--answers=3", "--set=listen=none"] * 2)["units"] == 2


@pytest.mark.parametrize("query", ["export/?all=1&language=de&language=en", "leaderboard/?by=task&by=level"])
def test_the_api_refuses_a_parameter_that_is_given_twice(imported, admin, query):
    imported()
    reply = admin.get(f"/api/v1/benchmarks/b/{query}")
    assert (reply.status_code, "given twice" in reply.json()["detail"]) == (400, True)
