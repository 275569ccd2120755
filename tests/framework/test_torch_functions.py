"""Every function's value and derivatives, against PyTorch."""

import numpy as np

from tests.framework.harness import (
    about,
    arguments,
    arrays_of,
    assert_close,
    differentiate,
    first_objective,
    next_objective,
    on_table,
)


def differentiate_in_torch(torch, row, case):
    """The value and then every derivative, as `arrays_of` lists ours."""
    xs = [torch.tensor(x, requires_grad=True) for x in case.inputs]
    args, kwargs = arguments(case, xs, torch.tensor)
    y = row.in_torch(torch, *args, **kwargs, **({} if case.train else {"training": False}))

    found = [y]
    terms = first_objective(y, torch.tensor)
    for order in range(1, row.order + 1):
        total = sum(term.sum() for term in terms) + sum(0 * x.sum() for x in xs)
        grads = torch.autograd.grad(total, xs, create_graph=True)
        found += grads
        terms = next_objective(grads, order, torch.tensor)
    return [tensor.detach().numpy() for tensor in found]


@on_table
def test_values_and_derivatives_match_pytorch(dz, row, torch):
    for case in row.cases():
        if not case.random:
            with about(row, case):
                ours = arrays_of(differentiate(dz, row, case))
                theirs = differentiate_in_torch(torch, row, case)
                for got, right in zip(ours, theirs, strict=True):
                    assert np.isfinite(right).all()
                    assert_close(got, right)
