"""Every pinned package has a wheel for the oldest and the newest Python, on the system that has fewest wheels."""

import os
import subprocess
import sys

import pytest
from packaging.requirements import Requirement

from tests.plain.project.helpers import ROOT


@pytest.mark.skipif(not os.environ.get("CI"), reason="It asks the package index. Set CI=true to run it.")
@pytest.mark.parametrize("python", ["3.11", "3.15"])
def test_the_pins_install_without_a_compiler(python, tmp_path):
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    # pip would read the markers for the Python that runs it.
    wanted = [
        f"{pin.name}{pin.specifier}"
        for pin in pins
        if not pin.marker or pin.marker.evaluate({"python_version": python})
    ]
    flags = ["--dry-run", "--no-deps", "--ignore-installed", "--ignore-requires-python", "--only-binary=:all:"]
    flags += [f"--target={tmp_path}", f"--python-version={python}", "--platform=macosx_14_0_arm64"]
    done = subprocess.run([sys.executable, "-m", "pip", "install", *flags, *wanted], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
