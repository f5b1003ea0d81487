import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from scripts.check_platform import obstacle

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("machine", "told"),
    [
        (("3.13.1", "Linux", "aarch64", "2.28"), None),
        (("3.11.9", "Darwin", "arm64", "26.1"), None),
        (("3.14.0", "Linux", "x86_64", "2.41"), "Python 3.11 to 3.13, and this is 3.14.0"),
        (("3.12.0", "Linux", "x86_64", "2.17"), "x86_64 with glibc 2.17"),
        (("3.12.0", "Linux", "x86_64", ""), "another C library"),
        (("3.12.0", "Darwin", "x86_64", "15.1"), "a Python for x86_64"),
        (("3.12.0", "Darwin", "arm64", "13.6"), "this is macOS 13.6"),
        (("3.12.0", "Windows", "AMD64", ""), "WSL"),
    ],
)
def test_a_machine_without_wheels_is_told_why(machine, told):
    assert told in obstacle(*machine) if told else obstacle(*machine) is None


def test_pip_and_make_accept_the_same_pythons_and_this_machine():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for python in (f"3.{minor}.2" for minor in range(8, 17)):
        accepted = obstacle(python, "Linux", "x86_64", "2.36") is None
        assert accepted == (python in SpecifierSet(project["requires-python"]))
    subprocess.run([sys.executable, ROOT / "scripts" / "check_platform.py"], check=True)
