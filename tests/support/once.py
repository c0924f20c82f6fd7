"""Slow set-up that is made once for all the processes of a run, and then copied by the tests that need it."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

# pytest's workers inherit the variable. Set it to an empty folder to share the set-up between runs of the same source.
if "EARMARK_TEST_TEMPLATES" not in os.environ:
    os.environ["EARMARK_TEST_TEMPLATES"] = tempfile.mkdtemp(prefix="earmark-templates-")
    atexit.register(shutil.rmtree, os.environ["EARMARK_TEST_TEMPLATES"], ignore_errors=True)
_TEMPLATES = Path(os.environ["EARMARK_TEST_TEMPLATES"])


def made_once(name, fill):
    """Return a folder that `fill(folder)` has filled, in this process or in another. Do not change what it holds."""
    folder = _TEMPLATES / name
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(dir=_TEMPLATES))
            fill(draft)
            draft.rename(folder)
    return folder
