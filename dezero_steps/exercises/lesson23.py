"""Exercises of lesson 23."""

from typing import Any

from .registry import Wrong, exercise


@exercise(
    "23.full_name",
    hints=(
        "Count the leading dots. The first means this package, and each further one goes up.",
        'With `name = relative.lstrip(".")`, go up `len(relative) - len(name) - 1` times: drop '
        'that many parts from the end of `package.split(".")`, and add the name.',
    ),
    solution="""
        def full_name(package, relative):
            name = relative.lstrip(".")
            ups = len(relative) - len(name) - 1
            parts = package.split(".")
            return ".".join(parts[: len(parts) - ups] + [name])
    """,
    reason="The package's name is filled in at import time, so renaming the folder breaks nothing.",
    mistakes={
        """
        def full_name(package, relative):
            name = relative.lstrip(".")
            return ".".join(package.split(".")[: len(name) - len(relative)] + [name])
        """: "one dot stays",
        """
        def full_name(package, relative):
            return package + "." + relative.lstrip(".")
        """: "second dot goes up",
        """
        def full_name(package, relative):
            parts = package.split(".")
            kept = parts[: len(parts) - relative.count(".") + 1]
            return ".".join(kept + [relative.lstrip(".")])
        """: "only the leading dots",
    },
)
def full_name(answer: Any) -> None:
    for package, relative, right, rule in (
        ("dezero.functions", ".basic", "dezero.functions.basic", "one dot stays in the package"),
        ("dezero.functions", "..core", "dezero.core", "a second dot goes up one package"),
        (
            "dezero.functions",
            "..utils.checks",
            "dezero.utils.checks",
            "only the leading dots count",
        ),
        ("a.b.c.d", "...e", "a.b.e", "each dot after the first goes up once more"),
        ("mine", ".core", "mine.core", "the package may have any name and depth"),
    ):
        got = answer(package, relative)
        if got != right:
            raise Wrong(f"{relative!r} in {package!r} gave {got!r}, not {right!r}: {rule}.")


@exercise(
    "23.finishing_order",
    hints=(
        "Write an inner function `load(name)` that calls itself. Keep two records: the modules "
        "that have started, like `sys.modules`, and those that have finished.",
        "In `load`: return at once if the name has started. Otherwise mark it as started, load "
        "each of its imports, and then append it to the finished list.",
    ),
    solution="""
        def finishing_order(imports, first):
            started, finished = set(), []

            def load(name):
                if name not in started:
                    started.add(name)
                    for other in imports[name]:
                        load(other)
                    finished.append(name)

            load(first)
            return finished
    """,
    reason="Marking a module before it runs is what ends a circle. It is also why an import can "
    "find a module that is only half filled.",
    mistakes={
        """
        def finishing_order(imports, first):
            return [first] + [n for m in imports[first] for n in finishing_order(imports, m)]
        """: "waits for its imports",
        """
        def finishing_order(imports, first):
            return [n for m in imports[first] for n in finishing_order(imports, m)] + [first]
        """: "runs only once",
        """
        def finishing_order(imports, first):
            finished = []
            def load(name):
                if name not in finished:
                    for other in imports[name]:
                        load(other)
                    finished.append(name)
            load(first)
            return finished
        """: "before it runs",
    },
)
def finishing_order(answer: Any) -> None:
    cases: list[tuple[dict[str, list[str]], str, str, str]] = [
        (
            {"a": ["c", "b"], "b": [], "c": []},
            "a",
            "cba",
            "a module waits for its imports, in turn",
        ),
        ({"a": ["b", "c"], "b": ["c"], "c": []}, "a", "cba", "a module runs only once"),
        ({"a": ["b"], "b": ["a"]}, "a", "ba", "b finds a already started, and carries on"),
        ({"a": ["b"], "b": ["a"], "c": []}, "b", "ab", "only what `first` leads to is run"),
    ]
    for imports, first, order, rule in cases:
        given = f"{imports}, starting from {first!r},"
        try:
            got = answer(imports, first)
        except RecursionError:
            raise Wrong(
                f"{given} went round for ever, and should give {list(order)}. "
                "Python enters a module in `sys.modules` before it runs, not after."
            ) from None
        if got != list(order):
            raise Wrong(f"{given} gave {got}, not {list(order)}: {rule}.")
