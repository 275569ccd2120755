"""As much of IPython as `track` and the lessons use."""

from types import SimpleNamespace


def get_ipython() -> SimpleNamespace:
    return SimpleNamespace(kernel=None)
