import pytest

from annotation.kinds.marked_errors import is_still_there
from tests.support.marked_errors import MARKED_EDITS


@pytest.mark.parametrize(("error", "before", "after", "expected"), MARKED_EDITS)
def test_only_a_change_to_the_marked_text_mends_an_error(error, before, after, expected):
    assert is_still_there(error, before, after) == expected
