"""What the tests of translations' files share."""

import pytest

from annotation.services.operations import worker
from tests.site.helpers.driving import command, item
from tests.site.helpers.reviewing import translation
from tests.support.files import mmau_record
from tests.support.languages import ANIMAL, MUSIC
from tests.support.layouts import as_lines


def record(number, language="en", /, **fields):
    """Even numbers ask for an animal, and odd ones for an instrument."""
    question, *choices = (MUSIC if number % 2 else ANIMAL)[language]
    return mmau_record(number, question=question, choices=choices, answer=choices[0]) | fields


def said(language="de", number=0):
    return translation(language, number).texts.rows(item(number).current.content)


def finish_jobs():
    while worker.run_waiting_jobs():
        pass


@pytest.fixture
def upload(tmp_path):
    """Give benchmark "b" a file, of records or of bytes."""

    def run(content, *options, name="de.jsonl", language="de"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else as_lines(content))
        return command("translations", "b", path, f"--language={language}", *options)

    return run


@pytest.fixture
def german(imported, upload):
    def make(count=2):
        imported([record(number) for number in range(count)])
        return upload([record(number, "de") for number in range(count)])

    return make
