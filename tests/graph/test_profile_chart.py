"""`plot_profile`, on profiles whose times are written by hand."""

import pytest
from PIL import Image

from dezero_steps import plot_profile, step73
from dezero_steps.errors import CourseError

Call, Profile = step73.profiling.Call, step73.Profile


def timed(tanh=0.001, name="Tanh"):
    calls = [
        Call("Linear", "Net/l0", False, 0.002, 1_000_000),
        Call(name, "Net", False, tanh, 500_000),
        Call("Linear", "Net/l0", True, 0.004, 3_000_000),
    ]
    return Profile(calls, seconds=0.009 + tanh)


def bars(axes):
    """Each bar's forward, backward and other part."""
    return [[round(bar.get_width(), 6) for bar in row] for row in zip(*axes.containers)]


def names(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_the_bars_are_the_totals_with_the_slowest_first():
    time, memory = plot_profile(timed()).figure.axes
    assert names(time) == ["Linear", "Tanh", "(between calls)"]
    assert bars(time) == [[2, 4, 0], [1, 0, 0], [0, 0, 3]]
    assert bars(memory) == [[1, 3, 0], [0.5, 0, 0], [0, 0, 0]]


def test_the_rest_share_a_bar():
    (time,) = plot_profile(timed(), by="layer", rows=1, memory=False).figure.axes
    assert names(time) == ["Net/l0", "(1 more)", "(between calls)"]
    assert bars(time)[1] == [1, 0, 0]


def test_the_text_does_not_depend_on_the_times():
    assert repr(plot_profile(timed(), rows=1)) == repr(plot_profile(timed(tanh=5), rows=1))
    assert "Linear: 1 forward, making 1.00 MB, and 3.00 MB backward" in repr(plot_profile(timed()))


def test_several_profiles_share_a_scale_and_keep_their_own_names(tmp_path):
    kernel = f"kernel[{'Mul Add ' * 30}Tanh]"
    chart = plot_profile({r"$\before$": timed(tanh=0.5), "after": timed(name=kernel)})
    before, _, after, _ = chart.figure.axes
    assert before.get_xlim() == after.get_xlim()
    assert names(before)[0] == "Tanh"
    first, second = names(after)[1].splitlines()
    assert first.startswith("kernel[Mul") and second.endswith("Tanh]") and len(first + second) < 65
    chart.save(tmp_path / "chart.png")  # a label is text, and no formula
    with Image.open(tmp_path / "chart.png") as image:
        assert image.width == 800


def test_an_empty_profile_is_drawn():
    assert plot_profile(Profile())._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: plot_profile([timed()]), "but got list"),
        (lambda: plot_profile({}), "at least one"),
        (lambda: plot_profile(timed(), rows=0), "from 1 to 60"),
        (lambda: plot_profile(timed()).save("chart.txt"), "must end in"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(CourseError, match=words):
        call()
