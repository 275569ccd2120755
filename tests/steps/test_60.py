"""Keep a memory behind gates, and serve a sequence in batches."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply

XS = np.random.default_rng(0).normal(size=(3, 4, 2)).astype(np.float32)


def numbers(dz, count):
    class Numbers(dz.Dataset):
        def prepare(self):
            self.data, self.label = np.arange(count), np.arange(count) + 1

    return Numbers()


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


part(
    "lstm",
    """
    Define `layers.LSTM(hidden_size, in_size=None)`, which like `RNN` takes one time step for each
    call. It holds eight `Linear` layers with `hidden_size` outputs: `x2f`, `x2i`, `x2o` and `x2u`,
    with biases, and `h2f`, `h2i`, `h2o` and `h2u`, without. They get their sizes as in `RNN`.

        f = sigmoid(x2f(x) + h2f(h)), and i and o likewise
        u = tanh(x2u(x) + h2u(h))
        c = f c + i u
        h = o tanh(c)

    A call keeps the variables `c` and `h`, and returns `h`. `reset_state()` sets both to None, as
    they are at the start. That counts as zeros. float32 stays float32.
    """,
    covers="LSTM",
    where={"layers/recurrent.py": "Add `LSTM`."},
)


def test_three_time_steps_follow_the_formulas(dz):
    """Every gate reads the old state. The new state comes from the new cell."""
    np.random.seed(0)
    lstm = dz.layers.LSTM(3, in_size=2)
    layers = [(getattr(lstm, f"x2{gate}"), getattr(lstm, f"h2{gate}")) for gate in "fiou"]
    for from_x, _ in layers:
        from_x.b.data[...] = np.random.normal(size=3)
    h = c = np.zeros((4, 3))
    for t, x in enumerate(XS, 1):
        f, i, o, u = (x @ a.W.data + a.b.data + h @ b.W.data for a, b in layers)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(u)
        h = sigmoid(o) * np.tanh(c)
        expect(f"the state at time {t}", lstm(x), h, atol=1e-5)
        expect(f"the cell at time {t}", lstm.c, c, atol=1e-5)


def test_it_has_four_times_the_parameters_of_an_rnn(dz):
    """Each gate has weights of its own, and one bias. The state and the cell are not parameters."""
    lstm = dz.layers.LSTM(3)
    lstm(XS[0])
    expect("the dtype of the second state", lstm(XS[1]).dtype, XS.dtype)
    expect("the numbers in LSTM(3) with 2 inputs", sum(p.size for p in lstm.params()), 4 * 18)


def test_a_reset_empties_the_cell_too(dz):
    """Clearing `h` alone lets the old cell leak into the next sequence."""
    lstm = dz.layers.LSTM(3)
    first = lstm(XS[0]).data.copy()
    lstm(XS[1])
    lstm.reset_state()
    expect("the first state after reset_state", lstm(XS[0]), first)


@pytest.mark.parametrize("bias", [0, 3])
def test_the_cell_passes_the_gradient_on_times_the_forget_gate(dz, bias):
    """The cell must stay in the graph, with nothing but the gate between one and the next."""
    lstm = dz.layers.LSTM(1, in_size=1)
    for param in lstm.params():
        param.data[...] = 0
    lstm.x2f.b.data[...], lstm.x2u.W.data[...] = bias, 1
    xs = [dz.Variable(np.zeros((1, 1))) for _ in range(6)]
    for x in xs:
        h = lstm(x)
    h.backward()
    right = 0.25 * sigmoid(bias) ** np.arange(5, -1, -1)  # i and o are each a half
    expect(f"each input's gradient, with bias {bias}", [x.grad.data.item() for x in xs], right)


def test_one_cut_serves_the_state_and_the_cell(dz):
    """Both lie behind the output, so no gradient may reach an input from before the cut."""
    lstm, early = dz.layers.LSTM(3), dz.Variable(XS[0])
    lstm(early).unchain_backward()
    lstm(XS[1]).backward()
    expect("the gradient of an input before the cut", early.grad, None)


part(
    "stretches",
    """
    Define `SeqDataLoader(dataset, batch_size, gpu=False)` in `dataloaders`, and at the top level.
    It is a `DataLoader` that cuts the samples into `batch_size` stretches of equal length
    n = len(dataset) // batch_size, and never shuffles. Row i of batch t is sample i × n + t, so
    each row carries on from the same row of the batch before.
    """,
    covers="SeqDataLoader",
    where={"dataloaders.py": "Add `SeqDataLoader`."},
    extra="""
    - Samples that are left over are dropped: an epoch has n batches, and `len` says so.
    - A `batch_size` above the number of samples is a ValueError that names `batch_size`.
    """,
)


def test_each_row_carries_on_its_own_stretch(dz):
    """Neighbouring samples go into neighbouring batches, not into one batch."""
    loader = dz.SeqDataLoader(numbers(dz, 12), 3)
    right = np.array([[0, 4, 8], [1, 5, 9], [2, 6, 10], [3, 7, 11]])
    for epoch in (1, 2):
        expect(f"0 to 11 in batches of 3, epoch {epoch}", [x for x, _ in loader], right)
    expect("the labels", [t for _, t in loader], right + 1)


@pytest.mark.extra
def test_no_sample_is_served_twice(dz):
    """Round the number of batches down, or the stretches run into each other."""
    loader = dz.SeqDataLoader(numbers(dz, 11), 4)
    expect("0 to 10 in batches of 4", [x for x, _ in loader], [[0, 2, 4, 6], [1, 3, 5, 7]])
    expect("len(loader)", len(loader), 2)


@pytest.mark.extra
def test_more_stretches_than_samples_are_refused(dz):
    """Otherwise every epoch is empty, and training quietly does nothing."""
    with pytest.raises(ValueError, match="batch_size"):
        dz.SeqDataLoader(numbers(dz, 11), 12)


supply(
    "datasets/text.py",
    """
    `datasets.Shakespear`: a million numbered characters, each labelled with the next, with the
    dicts `char_to_id` and `id_to_char`. It downloads them, or reads input.txt in `folder`.
    """,
)


def test_each_character_is_labelled_with_the_next(dz, tmp_path):
    """The last character has no successor, so it is only a label."""
    (tmp_path / "input.txt").write_text("to be")
    text = dz.datasets.Shakespear(folder=tmp_path)
    expect("the samples", "".join(text.id_to_char[i] for i in text.data), "to b")
    expect("the labels", text.label, [text.char_to_id[char] for char in "o be"])
