"""Faults that only Windows would show, found by reading the source."""

import re

from dezero_steps import catalog

POSIX_ONLY = re.compile(r"^(?:import|from) (?:fcntl|grp|pty|pwd|resource|termios|tty)\b", re.M)


def test_no_module_needs_posix_to_be_imported():
    """One such import would stop pytest from collecting any test."""
    folders = ["benchmarks", "dezero_steps", "examples", "tests", "tools"]
    paths = [path for folder in folders for path in (catalog.ROOT / folder).rglob("*.py")]
    paths += catalog.steps()[-1].path.rglob("*.py")
    found = [path.name for path in paths if POSIX_ONLY.search(path.read_text(encoding="utf-8"))]
    assert found == ["trials.py"]  # test_mutants.py skips before it imports this
