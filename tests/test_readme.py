"""The README's diff and graph are what its commands give, and CI runs its test command."""

import re
from xml.etree import ElementTree

from click.testing import CliRunner

from dezero_steps import catalog
from dezero_steps.cli import main

README = (catalog.ROOT / "README.md").read_text(encoding="utf-8")


def test_the_diff_is_real():
    (excerpt,) = re.findall(r"```diff\n(.*?)```", README, re.DOTALL)
    assert excerpt in CliRunner().invoke(main, "diff 14 --symbol Variable.backward").output


def test_the_graph_is_real(tmp_path):
    def words(path):
        return sorted(text.text for text in ElementTree.parse(path).findall(".//{*}text"))

    command = ["graph", "x**2 + 3*x", "x=2", "--step", "22", "-o", str(tmp_path / "graph.svg")]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert "grad 7" in words(tmp_path / "graph.svg") == words(catalog.ROOT / "docs/graph.svg")


def test_ci_ends_with_the_test_command_as_printed():
    (command,) = re.findall(r"^(pip install .*pytest.*?) +#", README, re.MULTILINE)
    assert (catalog.ROOT / ".ci" / "run").read_text(encoding="utf-8").splitlines()[-1] == command
