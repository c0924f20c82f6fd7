"""`earmark --help` lists every command, and each command's help explains its arguments and ends with an example."""

import shlex

import pytest
from django.core.management import get_commands, load_command_class

from annotation.management.examples import EXAMPLES
from review_app.cli import COMMANDS


def parser_of(name):
    return load_command_class("annotation", name).create_parser("earmark", name)


def test_the_overview_lists_every_command():
    own = {name for name, app in get_commands().items() if app == "annotation"} - {"flush", "migrate"}
    assert sorted(COMMANDS) == sorted(own) == sorted(EXAMPLES)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_ends_with_an_example_that_it_accepts(name):
    parser = parser_of(name)
    program, command, *arguments = shlex.split(parser.format_help().splitlines()[-1])
    assert (program, command) == ("earmark", name)
    assert parser.parse_known_args(arguments)[1] == []


def test_every_argument_is_explained():
    assert [(name, each.dest) for name in COMMANDS for each in parser_of(name)._actions if not each.help] == []
