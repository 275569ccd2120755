"""Write a graph in Graphviz's DOT language, and draw it into a file."""

import html
import re

import numpy as np
import pygraphviz
import pytest

from dezero_steps.testing import expect, part, supply


def read(dot):
    """The sorted labels of the nodes, and of both ends of each edge. A blank label becomes _."""
    graph = pygraphviz.AGraph(string=dot)
    labels = {node: (node.attr["label"] or "").strip() or "_" for node in graph.nodes()}
    edges = [f"{labels[tail]}>{labels[head]}" for tail, head in graph.edges()]
    return " ".join(sorted(labels.values())), " ".join(sorted(edges))


def scalar(dz, name="x"):
    return dz.Variable(np.array(1.0), name=name)


part(
    "text",
    """
    In `utils`, define `get_dot_graph(output, verbose=True)`, which returns the text of a `digraph`.

    - It has one node for `output`, and for each variable and function that `output` came from.
    - An edge leads from each creator to its variable, and to a function for each use of an input:
      x * x has two edges from x.
    - A function's label is the name of its class. A variable's label is its `name`, or "" if that
      is None. `verbose` adds its shape and dtype, as in "x: (2, 3) float32", unless it holds None.
    """,
    covers="quote _describe get_dot_graph",
    where={"utils/dot.py": "Make the file, with `get_dot_graph`."},
    extra="""
    - The same computation gives the same text each time.
    - A function's other outputs, which may have been freed, are left out.
    - A chain of more than 1,000 functions is no trouble.
    """,
    hint="""
    Keep a dict from each object met to its id, and a list of the functions still to visit.
    """,
)


def test_each_object_is_one_node_and_each_use_one_edge(dz):
    """Remember which objects were met, by identity: names and classes may repeat."""
    x = scalar(dz)
    a = x * x
    y = a * a
    a.name, y.name = "a", "y"
    nodes, edges = read(dz.utils.get_dot_graph(y, verbose=False))
    expect("the nodes for a = x * x, y = a * a", nodes, "Mul Mul a x y")
    expect("the edges for a = x * x, y = a * a", edges, "Mul>a Mul>y a>Mul a>Mul x>Mul x>Mul")


def test_variables_with_one_name_stay_apart(dz):
    """A name is a label. It cannot serve as the node's id."""
    nodes, _ = read(dz.utils.get_dot_graph(scalar(dz) + scalar(dz), verbose=False))
    expect("the nodes for the sum of two variables named x", nodes, "Add _ x x")


def test_a_leaf_alone_is_one_node(dz):
    """The output may have no creator."""
    nodes, edges = read(dz.utils.get_dot_graph(scalar(dz), verbose=False))
    expect("the nodes for x alone", nodes, "x")
    expect("the edges for x alone", edges, "")


def test_verbose_adds_shape_and_dtype(dz):
    """`verbose` is on by default, and a variable without data has neither shape nor dtype."""
    label, _ = read(dz.utils.get_dot_graph(dz.Variable(np.ones((2, 3), np.float32), name="x")))
    for word in ("x", "(2, 3)", "float32"):
        expect(f"whether the label {label!r} holds {word}", word in label, True)
    label, _ = read(dz.utils.get_dot_graph(dz.Variable(None, name="W")))
    expect("the label of a variable W that holds None", label, "W")


def test_shared_results_are_walked_once(dz):
    """Without a record of what was visited, the work doubles at every y = y * y."""
    y = scalar(dz)
    for _ in range(12):
        y = y * y
    expect("the number of edges for 12 squarings", dz.utils.get_dot_graph(y).count("->"), 36)


@pytest.mark.extra
def test_one_graph_built_twice_gives_the_same_text(dz):
    """Number the nodes as you meet them: `id()` and the order of a set change from run to run."""
    first, second = (x * x + 2 * x for x in (scalar(dz), scalar(dz)))
    expect("the second DOT text", dz.utils.get_dot_graph(second), dz.utils.get_dot_graph(first))


@pytest.mark.extra
def test_an_output_that_was_dropped_does_no_harm(dz):
    """A function's outputs are weak references, and one of them may be dead."""

    class Both(dz.Function):
        def forward(self, x):
            return x + 1, x - 1

    y = Both()(scalar(dz))[0]
    _, edges = read(dz.utils.get_dot_graph(y, verbose=False))
    expect("the edges for the first of two outputs", edges, "Both>_ x>Both")


@pytest.mark.extra
def test_a_long_chain_needs_no_recursion(dz):
    """Keep the functions still to visit in a list, as `backward` does."""
    y = scalar(dz)
    for _ in range(1100):
        y = dz.square(y)
    dot = dz.utils.get_dot_graph(y, verbose=False)
    expect("the number of edges for 1,100 squares", dot.count("->"), 2200)


part(
    "picture",
    """
    In `utils`, define `plot_dot_graph(output, verbose=True, to_file="graph.png")`. It draws that
    text into the file, in the format of its ending: .png, .svg or .pdf.
    pygraphviz.AGraph(string=text).draw(path, prog="dot") runs Graphviz. Import that package
    inside the function, so that the rest of the framework needs only NumPy.
    """,
    covers="plot_dot_graph",
    where={"utils/dot.py": "Add `plot_dot_graph`."},
    extra="""
    - A variable's name is shown as typed, even with quotation marks, backslashes or & in it.
    - The file's name may hold spaces, and characters that a shell would read as commands.
    - An unknown ending or a missing folder raises an error.
    """,
)


@pytest.mark.parametrize("ending, sign", [("png", b"\x89PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")])
def test_the_ending_gives_the_format(dz, tmp_path, ending, sign):
    """Graphviz turns the text into a picture, of the kind that the file's name asks for."""
    path = tmp_path / f"graph.{ending}"
    dz.utils.plot_dot_graph(scalar(dz), to_file=str(path))
    expect(f"whether {path.name} was written", path.exists(), True)
    expect(f"whether {path.name} holds {sign}", sign in path.read_bytes(), True)


@pytest.mark.extra
def test_names_are_shown_as_typed(dz, tmp_path):
    """Escape backslashes first, then quotation marks, and write & as &amp;."""
    names = ['5" disk', "a\\", "data\\new", '\\"', "&lt;", "<b>", "重み"]
    y = scalar(dz, names[0])
    for name in names[1:]:
        y = dz.square(y)
        y.name = name
    dz.utils.plot_dot_graph(y, verbose=False, to_file=str(tmp_path / "graph.svg"))
    svg = (tmp_path / "graph.svg").read_text(encoding="utf-8")
    shown = {html.unescape(text) for text in re.findall(r">([^<>]*)</text>", svg)}
    expect("the variables' labels", str(sorted(shown - {"Square"})), str(sorted(names)))


@pytest.mark.extra
def test_the_picture_goes_to_exactly_that_file(dz, tmp_path):
    """A shell would split the name at a space. Call Graphviz without one."""
    name = "図 $HOME; it's.svg"
    dz.utils.plot_dot_graph(scalar(dz), to_file=str(tmp_path / name))
    expect("the files written", " | ".join(path.name for path in tmp_path.iterdir()), name)


@pytest.mark.extra
@pytest.mark.parametrize("name", ["graph.nonsense", "missing/graph.svg"])
def test_a_picture_that_cannot_be_made_is_an_error(dz, tmp_path, name):
    """A failure must be raised, or an earlier picture is taken for the new one."""
    plot, raised = dz.utils.plot_dot_graph, False
    try:
        plot(scalar(dz), to_file=str(tmp_path / name))
    except Exception:
        raised = True
    expect(f"whether drawing into {name} raises an error", raised, True)


supply(
    "utils/files.py",
    """
    `utils.atomic_file(path)`, for use in a `with`. It opens a draft for bytes, which takes the
    place of the file only once the block has ended without an error.
    """,
)


def test_a_file_is_replaced_whole_or_not_at_all(dz, tmp_path):
    """The draft is renamed when the block ends, and removed if the block fails."""
    path = tmp_path / "notes.txt"
    with dz.utils.atomic_file(path) as file:
        file.write(b"old")
    with pytest.raises(ZeroDivisionError), dz.utils.atomic_file(path) as file:
        file.write(b"new")
        raise ZeroDivisionError
    expect("the file after a write that failed", path.read_text(encoding="utf-8"), "old")
    expect("the number of files in its folder", len(list(tmp_path.iterdir())), 1)


@pytest.mark.snapshot_only
def test_goldstein_price(dz):
    """Every operation is a box, and every appearance of x in the formula is an edge."""
    x, y = scalar(dz), scalar(dz, "y")
    a = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    b = 30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2)
    nodes, edges = read(dz.utils.get_dot_graph(a * b, verbose=False))
    expect("the number of functions", sum(label[0].isupper() for label in nodes.split()), 38)
    expect("the number of edges that leave x", edges.count("x>"), 8)


@pytest.mark.snapshot_only
def test_a_failed_render_raises_and_leaves_the_old_file_whole(dz, tmp_path, monkeypatch):
    def fail(*args, **kwargs):
        raise OSError("no layout")

    path = tmp_path / "graph.png"
    path.write_bytes(b"old")
    monkeypatch.setattr(pygraphviz.AGraph, "draw", fail)
    with pytest.raises(OSError, match="no layout"):
        dz.utils.plot_dot_graph(scalar(dz), to_file=path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@pytest.mark.snapshot_only
def test_a_layer_without_bias_has_no_phantom_input(dz):
    """Before there are layers, the same product is written out."""
    x = dz.Variable(np.ones((1, 2)), name="x")
    if hasattr(dz, "layers"):
        y = dz.layers.Linear(2, nobias=True, in_size=2)(x)
    else:
        y = x * dz.Variable(np.ones((1, 2)), name="W")
    _, edges = read(dz.utils.get_dot_graph(y, verbose=False))
    tails, heads = zip(*(edge.split(">") for edge in edges.split()))
    assert sorted(tail for tail in tails if not tail[0].isupper() or tail == "W") == ["W", "x"]
    assert heads.count("_") == 1
