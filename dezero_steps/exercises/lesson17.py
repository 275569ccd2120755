"""Exercises of lesson 17."""

import gc
import weakref
from typing import Any

from .comparing import explained
from .registry import Wrong, exercise


@exercise(
    "17.folder",
    hints=(
        "One of the two directions must be weak. Which object should keep the other alive?",
        "Store `weakref.ref(parent)`, or None, under another name, and append `self` to "
        "`parent.children`. `get_parent` calls the stored reference, if there is one.",
    ),
    solution="""
        import weakref

        class Folder:
            def __init__(self, parent=None):
                self.children = []
                self.parent_ref = None
                if parent is not None:
                    self.parent_ref = weakref.ref(parent)
                    parent.children.append(self)

            def get_parent(self):
                return None if self.parent_ref is None else self.parent_ref()
    """,
    reason="Strong references all point down the tree, so they form no cycle.",
    mistakes={
        """
        class Folder:
            def __init__(self, parent=None):
                self.children, self.parent = [], parent
                if parent is not None:
                    parent.children.append(self)

            def get_parent(self):
                return self.parent
        """: "hold each other",
        """
        import weakref

        class Folder:
            def __init__(self, parent=None):
                self.children, self.parent = [], None
                if parent is not None:
                    self.parent = weakref.ref(parent)
                    parent.children.append(self)

            def get_parent(self):
                return self.parent
        """: "call it",
        """
        import weakref

        class Folder:
            def __init__(self, parent=None):
                self.children, self.parent = [], parent
                if parent is not None:
                    parent.children.append(weakref.ref(self))

            def get_parent(self):
                return self.parent
        """: "wrong direction",
        """
        import weakref

        class Folder:
            def __init__(self, parent=None):
                self.children, self.parent = [], weakref.ref(parent)
                parent.children.append(self)

            def get_parent(self):
                return self.parent()
        """: "no weak reference to None",
    },
)
def folder(answer: Any) -> None:
    with explained(
        TypeError,
        "NoneType",
        "Folder().get_parent() failed on None. The top folder has no parent, and there is "
        "no weak reference to None, so it needs a case of its own.",
    ):
        top = answer()
        above = top.get_parent()
    if above is not None:
        raise Wrong(f"Folder().get_parent() gave {above!r}, not None.")

    child = answer(top)
    if any(isinstance(entry, weakref.ref) for entry in top.children):
        raise Wrong(
            "`children` holds a weak reference, not the child: the wrong direction is weak. "
            "A child that has no name of its own would vanish."
        )
    if list(top.children) != [child] or child.children:
        raise Wrong("After child = Folder(top), top.children must be [child], and the child's [].")
    if isinstance(child.get_parent(), weakref.ref):
        raise Wrong("get_parent() gave the weak reference, not the parent: call it to follow it.")
    if child.get_parent() is not top:
        raise Wrong("After child = Folder(top), child.get_parent() is not top.")

    was_on = gc.isenabled()
    gc.disable()
    try:
        watch = weakref.ref(top)
        del top
        if watch() is not None:
            raise Wrong("After `del top` the parent is still alive: the two hold each other.")
    finally:
        if was_on:
            gc.enable()
    if child.get_parent() is not None:
        raise Wrong("Once the parent has been freed, child.get_parent() must give None.")


@exercise(
    "17.survivors",
    hints=(
        "An object is freed when no name and no living object refers to it. Freeing one can leave "
        "another in that state, so one sweep is not enough.",
        "Start with `alive = set(holds)`. In a loop, gather `named` and everything that the "
        "objects in `alive` hold. If that equals `alive`, stop; otherwise it is the new `alive`.",
    ),
    solution="""
        def survivors(holds, named):
            alive = set(holds)
            while True:
                held = set(named)
                for obj in alive:
                    held.update(holds[obj])
                if held == alive:
                    return alive
                alive = held
    """,
    reason="Counting asks only whether something still holds an object, never whether the program "
    "can reach it. So a cycle survives, along with all that it holds.",
    mistakes={
        """
        def survivors(holds, named):
            alive, todo = set(), list(named)
            while todo:
                obj = todo.pop()
                if obj not in alive:
                    alive.add(obj)
                    todo.extend(holds[obj])
            return alive
        """: "that is the collector's answer",
        """
        def survivors(holds, named):
            return set(named) | {obj for held in holds.values() for obj in held}
        """: "releases what it held",
        """
        def survivors(holds, named):
            alive = set(holds)
            for _ in holds:
                alive = {obj for holder in alive for obj in holds[holder]}
            return alive
        """: "A name is a reference too",
    },
)
def survivors(answer: Any) -> None:
    chain = {"x": [], "f": ["x"], "y": ["f"]}
    cycle = {"x": [], "f": ["x", "y"], "y": ["f"]}
    shared = {"x": [], "f": ["x", "x"], "y": ["f"], "g": ["x"], "z": ["g"]}
    twice = {"x": [], "f": ["x", "x"], "y": ["f"]}
    cases: list[tuple[dict[str, list[str]], set[str], set[str], str]] = [
        (chain, {"y"}, {"x", "f", "y"}, "A name is a reference too, and y holds the rest."),
        (chain, set(), set(), "A freed object releases what it held, which may be freed in turn."),
        (
            cycle,
            set(),
            {"x", "f", "y"},
            "If you kept only what the names can reach, that is the collector's answer. "
            "The counts in a cycle never fall to zero.",
        ),
        (shared, {"z"}, {"x", "g", "z"}, "An object lives while any living object holds it."),
        (twice, set(), set(), "f holds x twice, and releases both references when it is freed."),
    ]
    for holds, named, right, cause in cases:
        got = answer({obj: list(held) for obj, held in holds.items()}, set(named))
        if got is None:
            raise Wrong("survivors returned None, not a set.")
        if set(got) != right:
            raise Wrong(
                f"With holds = {holds} and names for {sorted(named)}, the survivors came out as "
                f"{sorted(got)}, not {sorted(right)}. {cause}"
            )
