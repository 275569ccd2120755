"""`explore`: the tree of layers, the measures, and the data that its script is given."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from dezero_steps import draw, explore, step01, step07, step12, step14, step22, step73
from dezero_steps import step70 as dz
from dezero_steps.errors import CourseError
from dezero_steps.graph.capture import capture
from dezero_steps.graph.measuring import measure
from dezero_steps.graph.models import Model
from dezero_steps.graph.outline import Outline

F, L, M = dz.functions, dz.layers, dz.models


def noise(*shape):
    return np.random.standard_normal(shape).astype(np.float32)


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)


class Item:
    """An item of an explorer's data. Index it by a title, and a number among namesakes."""

    def __init__(self, data, number=0):
        self.data, self.number = data, number
        vars(self).update(data["items"][number])

    @property
    def children(self):
        ports = self.level["entering"] + self.level["leaving"]
        return [Item(self.data, i) for i in self.level["items"] if i not in ports]

    @property
    def titles(self):
        return [child.title for child in self.children]

    def __getitem__(self, key):
        title, number = key if isinstance(key, tuple) else (key, 0)
        return [child for child in self.children if child.title == title][number]

    @property
    def facts(self):
        return dict(self.data["variables"][self.sections[0][1]]["facts"])


@pytest.fixture
def opened(unpack):
    return lambda *outputs, **options: Item(unpack(explore(*outputs, **options).html()))


def test_the_gpt_opens_down_to_its_softmax(opened, gpt):
    top = opened(gpt[0], model=gpt[1])
    assert top.titles[:7] == [
        "tokens",
        "positions",
        "Add",
        "blocks/0",
        "blocks/1",
        "norm",
        "tokens",
    ]
    assert top["tokens", 1].remark == "shared weights, as the head"
    assert top["blocks/1"].remark == "Block, 2 of 2"
    assert top["blocks/1"].titles[:4] == ["norm1", "attention", "Add", "norm2"]
    facts = top["blocks/1"]["attention"]["Softmax"].facts
    assert (facts["shape"], facts["dtype"]) == ("(4, 2, 16, 16)", "float32")
    assert facts["bytes"].startswith("8,192") and facts["value range"] == "0 to 1"
    assert top.data["findings"] == []  # the causal mask's -inf is no fault


def test_draw_gives_the_same_top_level(gpt):
    loss, model = gpt
    drawn, explored = (str(show(loss, model=model)).splitlines() for show in (draw, explore))
    assert [line for line in drawn if "->" in line] == [line for line in explored if "->" in line]
    assert sum("->" in line for line in drawn) == 9


def calls_made(model, *inputs):
    """Run a model, and note for each function the innermost call of a layer that it ran in."""
    stack, homes = [], {}
    layer_call, function_call = L.Layer.__call__, dz.Function.__call__

    def in_layer(self, *args, **options):
        stack.append(object())
        try:
            return layer_call(self, *args, **options)
        finally:
            stack.pop()

    def in_function(self, *args):
        homes[self] = stack[-1] if len(stack) > 1 else None
        return function_call(self, *args)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(L.Layer, "__call__", in_layer)
        patch.setattr(dz.Function, "__call__", in_function)
        return [model(x) for x in inputs][-1], homes


class Twice(M.Model):
    def __init__(self, layer):
        self.first, self.shared, self.last = L.Linear(8), layer, L.Linear(1)

    def forward(self, x):
        return self.last(F.sigmoid(self.shared(F.sigmoid(self.shared(self.first(x))))))


class Pooled(L.Layer):
    def __init__(self):
        self.conv = L.Conv2d(2, 3)

    def forward(self, x):
        y = F.relu(self.conv(x))
        return F.pooling(y, 2, 2)


def tied_blocks():
    model = M.Sequential(L.Linear(8), *[M.gpt.Block(8, 2, 0.1)] * 3, L.Linear(1))
    return model, [noise(1, 4, 3)]


CASES = {
    "resnet": lambda: (M.ResNet18(), [noise(2, 3, 16, 16)]),
    "tied blocks": tied_blocks,
    "shared linear": lambda: (Twice(L.Linear(8)), [noise(2, 3)]),
    "rnn": lambda: (M.Sequential(L.RNN(3), L.Linear(1)), noise(7, 2, 1)),
    "two lstms": lambda: (M.Sequential(L.LSTM(3), L.LSTM(2), L.Linear(1)), noise(6, 2, 1)),
    "endings": lambda: (M.Sequential(Pooled(), F.relu, Pooled()), [noise(1, 1, 12, 12)]),
}


@pytest.mark.parametrize("case", CASES)
def test_each_box_is_one_real_call_of_a_layer(case):
    model, inputs = CASES[case]()
    y, homes = calls_made(model, *inputs)
    root = Outline(capture([y]), Model(model), None).root
    guessed = {}
    for box in root.walk():  # from the outside in, so that the innermost layer has the last word
        if box.kind == "layer":
            guessed |= {n.source: box for n in box.nodes if n.kind == "function"}
    pairs = {(box, homes[function]) for function, box in guessed.items()}
    assert len(pairs) == len({box for box, _ in pairs}) == len({call for _, call in pairs}) > 1


def test_time_steps_are_one_pile_and_the_dying_gradient_is_named(opened, rnn):
    loss, model = rnn
    top = opened(loss, model=model)
    assert top.titles == ["inputs", "l0", "l1", "Mul", "Sum", "output"]
    assert top["l0"].remark == "RNN × 30 calls" and len(top["l0"].series) == 30
    assert top["l0"]["l0", 4].remark == "RNN, call 5 of 30"

    loss.backward(retain_grad=True)
    sizes, h = [], model.l0.h
    for _ in range(29):
        sizes.insert(0, np.sqrt(np.mean(h.grad.data.astype(float) ** 2)))
        h = h.creator.inputs[0].creator.inputs[1].creator.inputs[0]
    assert [step.size for step in top["l0"].children][1:30] == pytest.approx(sizes, rel=1e-4)
    dead = 1 + sum(size < sizes[-1] / 1000 for size in sizes)
    (finding,) = top.data["findings"]
    assert (finding["text"], finding["item"]) == ("The gradient vanishes in", top["l0"].number)
    assert finding["after"].endswith(f"from call {dead} back.")


@pytest.mark.parametrize(("factor", "verb"), [(0.5, "vanishes"), (2.0, "explodes")])
def test_a_loop_without_a_model_is_rolled_up_too(opened, factor, verb):
    w, h = dz.Variable(np.eye(2) * factor, "w"), np.ones((1, 2))
    for _ in range(20):
        h = -(h @ w)
    top = opened(h)
    assert [child.remark for child in top.children if child.kind == "stack"] == ["× 20"] * 2
    assert top.data["findings"][0]["text"] == f"The gradient {verb} in"


def test_a_lone_recurrent_layer_is_a_pile_of_its_own_calls(opened):
    lstm = L.LSTM(3)
    for x in noise(6, 2, 1):
        h = lstm(x)
    pile = opened(h, model=lstm)["LSTM"]
    assert pile.remark == "LSTM × 6 calls"
    step = pile["LSTM", 2]
    assert {f"{source}2{gate}" for source in "xh" for gate in "fiou"} < set(step.titles)
    assert (len(step.level["entering"]), len(step.level["leaving"])) == (3, 2)  # x, h, c and h, c


def test_a_long_chain_of_one_class_is_a_pile(opened):
    model = M.MLP([4] * 12)
    pile = opened(model(noise(2, 3)), model=model)["l0 … l11"]
    assert pile.remark == "Linear × 12" and pile.titles[:3] == ["l0", "Sigmoid", "l1"]


def test_layers_that_share_a_parameter_keep_their_own_boxes(opened):
    model = M.Sequential(L.Linear(3, in_size=3, nobias=True), L.Linear(3, in_size=3, nobias=True))
    model.l1.W = model.l0.W
    assert opened(model(noise(2, 3)), model=model).titles == ["data", "l0", "l1", "output"]


def test_a_readers_own_layers_need_only_params(opened):
    class Layer:
        def params(self):
            for member in vars(self).values():
                yield from member.params() if isinstance(member, Layer) else [member]

    class Scale(Layer):
        def __init__(self):
            self.W = step22.Variable(np.ones((2, 2)))

    model = Layer()
    model.first, model.second = Scale(), Scale()
    y = step22.Variable(np.ones((2, 2)), "x") * model.first.W * model.second.W
    assert "second/W = (2, 2) float64, parameter, in second" in str(draw(y, model=model))
    assert opened(y, model=model).titles == ["x", "first", "second", "output"]


def test_the_first_nan_is_found_going_forward_or_else_backward(opened):
    def first(y, **options):
        top = opened(y, **options)
        return [(f["text"], top.data["items"][f["item"]]["title"]) for f in top.data["findings"]]

    x = dz.Variable(np.array([0.0, 1.0]))
    with np.errstate(all="ignore"):
        assert first(F.exp(F.log(x - 0.5))) == [("The first nan comes out of", "Log")]
    assert first((x * x) ** 0.5) == [("The first nan is a gradient sent back by", "Mul")]
    assert first(x * np.nan) == [("The first nan is a number given to", "Mul")]
    model = M.Sequential(L.Linear(2, in_size=2), L.Linear(2, in_size=2))
    model.l1.W.data[0, 0] = np.nan
    assert first(model(noise(1, 2)), model=model) == [("The first nan is already in", "l1/W")]


def test_gradients_are_measured_afresh_and_left_as_they_were(opened):
    x = dz.Variable(np.array([3.0]), "x")
    y = x * x
    y.backward()
    before, state = x.grad, dict(vars(y.creator))
    assert opened(y)["x"].facts["gradient size"] == "6"
    assert x.grad is before and before.data == 6 and y.grad is None and vars(y.creator) == state
    assert "gradient size" not in opened(y, gradients=False)["x"].facts


def test_an_explorer_shows_the_values_of_its_own_moment():
    x = dz.Variable(np.array(3.0), "x")
    explorer = explore(x * 2)
    before = explorer.html()
    explorer = explore(x * 2)
    x.data = np.array(5.0)
    assert explorer.html() == before


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    arrays.arrays(st.sampled_from(["f2", "f4", "f8", "i8", "?"]), arrays.array_shapes(max_side=4))
)
def test_a_measure_agrees_with_long_doubles(array):
    found, exact = measure(array.T), array.astype(np.longdouble)
    assert (found.nans, found.infinities) == (np.isnan(exact).sum(), np.isinf(exact).sum())
    if (finite := exact[np.isfinite(exact)]).size:
        assert (found.low, found.high) == (float(finite.min()), float(finite.max()))
        size = np.hypot.reduce(finite / np.sqrt(np.longdouble(finite.size)), initial=0)
        assert found.size == pytest.approx(float(size), rel=1e-5, abs=1e-320)


def test_every_kind_of_graph_opens_or_says_what_is_missing(opened):
    assert opened(step07.Square()(step07.Variable(np.array(3.0))))["Square"].size == 1
    assert "no_grad" in opened(step01.Variable(np.ones(2))).data["note"]
    x = step12.Variable(np.array(1.0))
    assert "NotImplementedError" in opened(step12.add(x, x)).data["note"]
    y = step14.Variable(np.array(1.0))
    for _ in range(30):
        y = step14.add(y, y)
    assert "repeats itself" in opened(y).data["note"]
    model = M.MLP((3, 1))
    assert "another model" in opened(model(noise(1, 2)), model=M.MLP((1,))).data["note"]
    lazy = opened(model(dz.placeholder((None, 2), np.float32, "x")), model=model)
    assert lazy["l0"].detail == "(None, 3)"


def test_a_long_chain_is_cut_into_stretches_that_lose_nothing(opened):
    y = step22.Variable(np.array(1.0))
    for _ in range(700):
        y = -y

    def functions(item):
        assert len(item.children) <= 62
        return sum(functions(c) if hasattr(c, "level") else c.title == "Neg" for c in item.children)

    assert functions(opened(y)) == 700


def test_resnet50_fits_in_a_small_page_that_shows_a_picture_without_its_script(tmp_path):
    model = M.ResNet50()
    explore(model(noise(2, 3, 32, 32)), model=model).save(tmp_path / "網 50.html")
    page = (tmp_path / "網 50.html").read_text(encoding="utf-8")
    assert len(page) < 300_000 and "Run this cell" in page and 'src="data:image/svg' in page


def test_refusals(tmp_path):
    y = x = step22.Variable(np.array(1.0))
    with pytest.raises(CourseError, match=r"must end in \.html"):
        explore(x).save(tmp_path / "lesson.ipynb")
    with pytest.raises(CourseError, match="the class MLP"):
        explore(x, model=M.MLP)
    with pytest.raises(CourseError, match=r'write \{"x": x\}'):
        explore(x, names={x: "x"})
    with pytest.raises(CourseError, match="direction"):
        explore(x, direction="up")
    for _ in range(10_000):
        y = -y
    with pytest.raises(CourseError, match="at most 20,000"):
        explore(y)


@pytest.mark.parametrize(("show", "name"), [(draw, "g.svg"), (explore, "g.html")])
def test_a_tilde_means_home(show, name, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    show(step22.Variable(np.array(1.0))).save(f"~/{name}")
    assert (tmp_path / name).stat().st_size


def test_a_box_takes_the_time_of_its_functions(unpack):
    model = step73.models.Sequential(step73.models.MLP([3, 2]), step73.layers.Linear(1))
    with step73.profile() as p:
        y = model(noise(2, 3))
    for cost in p.nodes.values():
        cost.forward, cost.backward = 0.001, 0.002
    explorer = explore(y, model=model, profile=p)
    data = unpack(explorer.html())
    assert (Item(data).time, Item(data)["l0"].time) == ("12 ms (100%)", "9.0 ms (75%)")
    assert Item(data)["l0"].totals[1] == ["backward time", "6.0 ms (50%)"]
    assert not data["note"] and repr(explorer) == repr(explore(y, model=model))


def test_a_profile_of_another_graph_is_remarked_on(unpack):
    x = step73.Variable(noise(2))
    with step73.profile() as p:
        x * x
    data = unpack(explore(x * x, profile=p).html())
    assert "no time for 1 function here" in data["note"] and not data["findings"]
    with pytest.raises(CourseError, match="profile must be"):
        explore(x * x, profile=True)
