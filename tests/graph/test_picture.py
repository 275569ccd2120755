import os
import re
import subprocess
import sys

import graphviz
import pytest

from dezero_steps.errors import CourseError
from dezero_steps.graph import render

DOT = 'digraph { a [label="重み"]; a -> b [label=uses]; c }'


def test_text_lists_labels_and_edges():
    assert str(render(DOT)) == "Diagram of 3 nodes and 1 edge\na: 重み\nc\na -> b: uses"


@pytest.mark.parametrize(
    "hidden", ["b -> c [style=invis]", 'b -> c [style="dashed,invis"]', "edge [style=invis] b -> c"]
)
def test_text_skips_an_invisible_edge_but_keeps_its_nodes(hidden):
    text = str(render(f"digraph {{ a -> b; {hidden} }}"))
    assert text == "Diagram of 3 nodes and 1 edge\nc\na -> b"


def test_text_points_each_arrow_as_the_picture_does():
    text = str(render("digraph { a -> b [dir=back, label=gy]; b -> c }"))
    assert text == "Diagram of 3 nodes and 2 edges\nb -> a: gy\nb -> c"


def test_digraph_bom_and_crlf():
    graph = graphviz.Digraph()
    graph.edge("a", "b")
    assert render(graph).svg == render("\ufeff" + graph.source.replace("\n", "\r\n")).svg


def test_bundle_has_a_form_that_an_untrusted_notebook_keeps():
    bundle = render(DOT)._repr_mimebundle_()
    assert bundle["image/svg+xml"].startswith("<svg")
    assert 'src="data:image/svg+xml;base64,' in bundle["text/html"]


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digr")]
)
def test_save(tmp_path, suffix, start):
    path = tmp_path / f"my 図.{suffix}"
    render(DOT).save(path)
    assert path.read_bytes().startswith(start)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["graph.gif", "missing/graph.svg"])
def test_save_refuses(tmp_path, name):
    with pytest.raises(CourseError, match="graph"):
        render(DOT).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "bad",
    [
        "digraph { a -> }",
        'digraph { a [label="open',
        "digraph { a [label=<<b>x</i>>] }",
        "digraph { a /* open",
        "",
        3,
        f"digraph {{ {' '.join(f'n{i}' for i in range(1001))} }}",
    ],
    ids=lambda bad: str(bad)[:30],
)
def test_bad_dot_is_refused_and_spoils_nothing(bad):
    good = render(DOT).svg
    with pytest.raises(CourseError) as error:
        render(bad)
    assert "\n" not in str(error.value)
    assert render(DOT).svg == good


def test_a_fresh_process_is_quiet_and_survives_an_empty_first_line():
    code = r"""
from dezero_steps.graph import render
for _ in range(30):
    render(r'digraph { label="\nx"; a [label="\ny"] }')
"""
    env = {**os.environ, "PATH": "", "MALLOC_PERTURB_": "165"}  # no `dot`; no lucky zeros
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_first_picture_of_a_process_names_its_unlabelled_nodes():
    code = """
from dezero_steps.graph import render
print(render('digraph { a [label=A]; a -> b; c [label=""] }').svg)
"""
    svg = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert re.findall(r"<text[^>]*>([^<]*)", svg) == ["A", "b"]
