"""Notice when the learner saves."""

from collections.abc import Iterator
from pathlib import Path

from watchfiles import Change, watch

from ..import_alias import NAME


def saves(mine: Path) -> Iterator[None]:
    """Yield at once, and then after each change to the code, even one made during a check."""

    def is_code(change: Change, path: str) -> bool:
        name, folder = Path(path).name, Path(path).parent.name
        is_copy = name.startswith(".") or folder == ".ipynb_checkpoints"  # an editor's own
        return name == NAME or (name.endswith(".py") and not is_copy)

    # The first timeout shows that the watch has begun, so that no save can slip in before it.
    batches = watch(mine, watch_filter=is_code, rust_timeout=200, yield_on_timeout=True)
    next(batches)
    yield
    yield from (None for changes in batches if changes)
