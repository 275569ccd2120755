"""Exercises of lesson 66."""

import hashlib
from typing import Any

import numpy as np

from .registry import Wrong, exercise


def _written(lines: list[tuple]) -> str:
    return "; ".join(f"{name} = {op}({', '.join(map(str, xs))})" for name, op, *xs in lines)


@exercise(
    "66.look_up",
    hints=(
        "From a file's bytes you can work out what it ought to be called.",
        'Go through `files.items()`, and compare each name with `f"{key}-{digest(content)}.so"`.',
    ),
    solution="""
        def look_up(files, key, digest):
            for name, content in files.items():
                if name == f"{key}-{digest(content)}.so":
                    return name
            return None
    """,
    reason="One comparison checks both halves: it is the library that we want, and it is whole.",
    mistakes={
        """
        def look_up(files, key, digest):
            return next((name for name in files if name.startswith(key + "-")), None)
        """: "do not match its checksum",
        """
        def look_up(files, key, digest):
            return next((name for name in files if digest(files[name]) in name), None)
        """: "another key",
    },
)
def look_up(answer: Any) -> None:
    def digest(content: bytes) -> str:
        return hashlib.sha256(content).hexdigest()[:4]

    other, cut, sound = (
        f"{key}-{digest(content)}.so"
        for key, content in [("abc", b"other"), ("ab", b"first"), ("ab", b"second")]
    )
    causes = {other: " That belongs to another key.", cut: " Its bytes do not match its checksum."}
    unsound = {cut: b"fir", other: b"other"}
    for files, right in [(unsound | {sound: b"second"}, sound), (unsound, None), ({}, None)]:
        got = answer(dict(files), "ab", digest)
        if got != right:
            cause = causes.get(str(got), "")
            raise Wrong(f"The key 'ab' in {files} gave {got!r}, not {right!r}.{cause}")


@exercise(
    "66.lines_for",
    hints=(
        "Write an inner function that returns the *name* of an expression's value, and adds a line "
        "to a list if it has to. A name needs no line.",
        "For a tuple, first get the names of both operands. Only then take the next number, "
        "`len(lines)`, and append. Tuples can be the keys of a dictionary of names given so far.",
    ),
    solution="""
        def lines_for(expression):
            lines, names = [], {}

            def name_of(e):
                if isinstance(e, str):
                    return e
                if e not in names:
                    value = f"{name_of(e[1])} {e[0]} {name_of(e[2])}"
                    names[e] = f"t{len(lines)}"
                    lines.append(f"{names[e]} = {value}")
                return names[e]

            name_of(expression)
            return lines
    """,
    reason="Each line has one operator and uses only earlier names, so it needs no brackets.",
    mistakes={
        """
        def lines_for(expression):
            lines = []

            def name_of(e):
                if isinstance(e, str):
                    return e
                name = f"t{len(lines)}"
                value = f"{name_of(e[1])} {e[0]} {name_of(e[2])}"
                lines.append(f"{name} = {value}")
                return name

            name_of(expression)
            return lines
        """: "Two lines set the same name",
        """
        def lines_for(expression):
            lines = []

            def name_of(e):
                if isinstance(e, str):
                    return e
                value = f"{name_of(e[1])} {e[0]} {name_of(e[2])}"
                lines.append(f"t{len(lines)} = {value}")
                return f"t{len(lines) - 1}"

            name_of(expression)
            return lines
        """: "computed more than once",
    },
)
def lines_for(answer: Any) -> None:
    total, gap = ("+", "x", "y"), ("-", "y", "x")
    trials = [
        (gap, ["t0 = y - x"]),
        (("*", "x", total), ["t0 = x + y", "t1 = x * t0"]),
        (("/", total, gap), ["t0 = x + y", "t1 = y - x", "t2 = t0 / t1"]),
        (
            ("-", ("*", total, gap), total),
            ["t0 = x + y", "t1 = y - x", "t2 = t0 * t1", "t3 = t2 - t0"],
        ),
    ]
    for expression, right in trials:
        got = answer(expression)
        if not isinstance(got, list) or not all(isinstance(line, str) for line in got):
            raise Wrong(f"{expression} gave {got!r}, which is not a list of strings.")
        lines = ["".join(line.split()).rstrip(";") for line in got]
        if lines == [line.replace(" ", "") for line in right]:
            continue
        names, _, values = zip(*(line.partition("=") for line in lines or [""]))
        cause = ""
        if len(set(names)) < len(names):
            cause = " Two lines set the same name: take a number after the operands have theirs."
        elif len(set(values)) < len(values):
            cause = " A value is computed more than once: remember the name that it was given."
        raise Wrong(f"{expression} gave {got}, not {right}.{cause}")


@exercise(
    "66.stages",
    hints=(
        "Go through the lines in order, and remember each name's operation as well as its stage.",
        "Each input that a line made offers its stage, plus 1 unless both operations are "
        "elementwise. Take `max(offers, default=0)`.",
    ),
    solution="""
        def stages(lines, elementwise):
            stage, fuses = {}, {}
            for name, op, *inputs in lines:
                fuses[name] = op in elementwise
                made = [x for x in inputs if x in stage]
                offers = [stage[x] + (0 if fuses[x] and fuses[name] else 1) for x in made]
                stage[name] = max(offers, default=0)
            return stage
    """,
    reason="The largest offer speaks for the path with the most gaps, so no path is overlooked.",
    mistakes={
        """
        def stages(lines, elementwise):
            stage = {}
            for name, op, *inputs in lines:
                gap = op not in elementwise
                stage[name] = max((stage[x] + gap for x in inputs if x in stage), default=0)
            return stage
        """: "d has stage 1, not 2",
        """
        def stages(lines, elementwise):
            stage = {}
            for name, op, *inputs in lines:
                stage[name] = max((stage[x] + 1 for x in inputs if x in stage), default=0)
            return stage
        """: "h has stage 1, not 0",
    },
)
def stages(answer: Any) -> None:
    lines = [
        ("a", "add", "x", "b"),
        ("h", "tanh", "a"),
        ("m", "mean", "h"),
        ("d", "sub", "h", "m"),
        ("e", "sub", "d", "a"),
        ("p", "matmul", "x", "x"),
        ("q", "matmul", "p", "e"),
        ("r", "mean", "p"),
    ]
    got = answer(list(lines), {"add", "sub", "tanh"})
    if not isinstance(got, dict):
        raise Wrong(f"`{_written(lines)}` gave {got!r}, which is not a dictionary.")
    for name, right in zip("ahmdepqr", [0, 0, 1, 2, 2, 0, 3, 1]):
        if got.get(name) != right:
            raise Wrong(
                f"In `{_written(lines)}`, your {name} has stage {got.get(name)}, not {right}."
            )


@exercise(
    "66.ports",
    hints=(
        "A value crosses the edge of the loop when it is made on one side and used on the other. "
        "Whoever called the program is outside, too.",
        "Collect the inputs of the lines in the group, and take the group away: those are read. "
        "Collect the inputs of the other lines, add the result, and keep what is in the group.",
    ),
    solution="""
        def ports(lines, group):
            used_inside, used_outside = set(), {lines[-1][0]}
            for name, _, *inputs in lines:
                (used_inside if name in group else used_outside).update(inputs)
            return used_inside - group, used_outside & group
    """,
    reason="What is made and used only inside the loop never becomes an array. That is the saving.",
    mistakes={
        """
        def ports(lines, group):
            used = {x for name, _, *inputs in lines if name in group for x in inputs}
            return used - group, group
        """: "Nothing outside the loop needs",
        """
        def ports(lines, group):
            used = {x for name, _, *inputs in lines if name in group for x in inputs}
            return used - group, group - used
        """: "is used inside the loop, but outside it too",
        """
        def ports(lines, group):
            inside = {x for name, _, *inputs in lines if name in group for x in inputs}
            outside = {x for name, _, *inputs in lines if name not in group for x in inputs}
            return inside - group, outside & group
        """: "the program's result",
    },
)
def ports(answer: Any) -> None:
    lines = [
        ("a", "add", "x", "b"),
        ("h", "tanh", "a"),
        ("s", "mul", "h", "h"),
        ("m", "mean", "s"),
        ("d", "sub", "h", "m"),
        ("y", "mul", "d", "x"),
    ]
    program = _written(lines)
    for group, reads, writes in [("ahs", "bx", "hs"), ("dy", "hmx", "y"), ("ah", "bx", "h")]:
        got = answer(list(lines), set(group))
        given = f"In `{program}`, the loop for {', '.join(group)}"
        if not isinstance(got, (tuple, list)) or len(got) != 2:
            raise Wrong(f"{given} gave {got!r}, and not two sets.")
        read, written = map(set, got)
        if read != set(reads):
            cause = " What the loop computes need not be read." if read & set(group) else ""
            raise Wrong(f"{given} must read {list(reads)}, not {sorted(read)}.{cause}")
        if written == set(writes):
            continue
        cause = ""
        if extra := written - set(writes):
            cause = f" Nothing outside the loop needs {min(extra)}."
        elif "y" in writes:
            cause = " No line uses y, but it is the program's result."
        elif "h" not in written and "s" in written:
            cause = " h is used inside the loop, but outside it too."
        raise Wrong(f"{given} must write {list(writes)}, not {sorted(written)}.{cause}")


@exercise(
    "66.captured",
    hints=(
        "Keep a set of the names that you know: at first the arguments, and then each result.",
        "An input that is a string and is not known is captured. Add it to the list, and to the "
        "set, so that it is not listed again.",
    ),
    solution="""
        def captured(lines, arguments):
            known, found = set(arguments), []
            for name, _, *inputs in lines:
                for x in inputs:
                    if isinstance(x, str) and x not in known:
                        found.append(x)
                        known.add(x)
                known.add(name)
            return found
    """,
    reason="The tracer needs no list of a model's parameters: they are whatever it did not make.",
    mistakes={
        """
        def captured(lines, arguments):
            used = [x for _, _, *inputs in lines for x in inputs if isinstance(x, str)]
            return [x for x in dict.fromkeys(used) if x not in arguments]
        """: "is a result of the trace",
        """
        def captured(lines, arguments):
            own = [*arguments, *(line[0] for line in lines)]
            return list({x: 0 for _, _, *inputs in lines for x in inputs if x not in own})
        """: "A written number",
    },
)
def captured(answer: Any) -> None:
    lines = [
        ("e", "exp", "w"),
        ("h", "mul", "x", "e"),
        ("s", "add", "b", "w"),
        ("d", "mul", "h", 2.0),
        ("y", "where", "t", "d", "c"),
    ]
    for arguments, right in [(["x", "t"], ["w", "b", "c"]), (["w", "c"], ["x", "b", "t"])]:
        got = answer(list(lines), list(arguments))
        if got == right:
            continue
        cause = ""
        if isinstance(got, list) and "e" in got:
            cause = " e is a result of the trace."
        elif isinstance(got, list) and 2.0 in got:
            cause = " A written number is fixed in the trace, and is not captured."
        given = f"`{_written(lines)}` with the arguments {arguments}"
        raise Wrong(f"{given} gave {got!r}, not {right}.{cause}")


@exercise(
    "66.key_for",
    hints=(
        "Make a tuple with an entry for each argument, which holds what the trace relies on.",
        "For an array, that is its shape and dtype. For a float, it is only that it is a float. "
        "For anything else, it is the value.",
    ),
    solution="""
        import numpy as np

        def key_for(args):
            def entry(x):
                if isinstance(x, np.ndarray):
                    return x.shape, x.dtype
                return float if isinstance(x, float) else x

            return tuple(map(entry, args))
    """,
    reason="Too little in a key runs the wrong code, and too much compiles on every call.",
    mistakes={
        """
        import numpy as np

        def key_for(args):
            return tuple((x.shape, x.dtype) if isinstance(x, np.ndarray) else x for x in args)
        """: "one trace can serve both",
        """
        import numpy as np

        def key_for(args):
            return tuple((np.shape(x), np.asarray(x).dtype) for x in args)
        """: "each needs its own trace",
    },
    harmless={
        "return (x.shape, x.dtype) -> return (x.dtype, x.shape)": "a key may have any order",
    },
)
def key_for(answer: Any) -> None:
    x = np.ones((2, 3))
    pairs: list[tuple[tuple, tuple, bool]] = [
        ((x, 2), (x * 5, 2), True),
        ((x, 2.0), (x, 0.5), True),
        ((x,), (x.T,), False),
        ((x,), (x.astype(np.float32),), False),
        ((x, 2), (x, 3), False),
        ((x, 2), (x, 2.0), False),
        (("sum", x), ("max", x), False),
        (("sum", x), ("sum", x * 5), True),
        ((x, 2), (2, x), False),
    ]
    for first, second, is_shared in pairs:
        keys = answer(first), answer(second)
        try:
            is_equal = len(set(keys)) == 1
        except TypeError:
            raise Wrong(f"{keys[0]!r} is not hashable, so it cannot be a key.") from None
        if is_equal != is_shared:
            given = " ".join(f"{first} and {second}".split())
            if is_shared:
                raise Wrong(f"{given} got different keys, but one trace can serve both.")
            raise Wrong(f"{given} both got the key {keys[0]!r}, but each needs its own trace.")


@exercise(
    "66.pieces_of",
    hints=(
        "Go through the lines backwards. When you reach one, all its users have their pieces.",
        "Collect the *set* of the pieces of the lines that use this name. If it is a result, or "
        "that set has several members, it ends its own piece. Otherwise it joins the only one.",
    ),
    solution="""
        def pieces_of(lines, results):
            piece = {}
            for name, *_ in reversed(lines):
                served = {piece[user] for user, _, *inputs in lines if name in inputs}
                piece[name] = name if name in results or len(served) > 1 else served.pop()
            return piece
    """,
    reason="Only a piece's last value is used outside it, so it waits for just one gradient.",
    mistakes={
        """
        def pieces_of(lines, results):
            piece = {}
            for name, *_ in reversed(lines):
                users = [piece[user] for user, _, *inputs in lines if name in inputs]
                piece[name] = name if name in results or len(users) > 1 else users[0]
            return piece
        """: "h in the piece of 'h', not of 'y'",
        """
        def pieces_of(lines, results):
            piece = {}
            for name, *_ in reversed(lines):
                users = [piece[user] for user, _, *inputs in lines if name in inputs]
                piece[name] = name if name in results else users[0]
            return piece
        """: "h in the piece of 'a', not of 'h'",
    },
)
def pieces_of(answer: Any) -> None:
    lines = [
        ("d", "neg", "x"),
        ("h", "tanh", "d"),
        ("e", "exp", "h"),
        ("a", "add", "e", "x"),
        ("y", "mul", "h", "a"),
    ]
    for results, lasts in [("y", "yyyyy"), ("ay", "hhaay"), ("dy", "dyyyy")]:
        got = answer(list(lines), set(results))
        given = f"`{_written(lines)}` with the results {', '.join(results)}"
        if not isinstance(got, dict):
            raise Wrong(f"{given} gave {got!r}, which is not a dictionary.")
        for name, last in zip("yaehd", lasts[::-1]):
            if got.get(name) != last:
                raise Wrong(
                    f"{given} put {name} in the piece of {got.get(name)!r}, not of {last!r}."
                )


@exercise(
    "66.record",
    hints=(
        "Keep a dictionary of present names. `names.get(a, a)` also serves an unchanged array.",
        "Look up both operands first. Only then give the left one its new name, `t` and the "
        "number of lines so far.",
    ),
    solution="""
        def record(calls):
            lines, names = [], {}
            for a, op, b in calls:
                value = f"{names.get(a, a)} {op} {names.get(b, b)}"
                names[a] = f"t{len(lines)}"
                lines.append(f"{names[a]} = {value}")
            return lines, names
    """,
    reason="Each name is set once, so nothing need be written to memory until the very end.",
    mistakes={
        """
        def record(calls):
            lines = [f"t{i} = {a} {op} {b}" for i, (a, op, b) in enumerate(calls)]
            return lines, {a: f"t{i}" for i, (a, _, _) in enumerate(calls)}
        """: "gave the lines",
        """
        def record(calls):
            lines, names = [], {}
            for a, op, b in calls:
                lines.append(f"t{len(lines)} = {names.get(a, a)} {op} {names.get(b, b)}")
                names[a] = f"t{len(lines) - 1}"
            return lines, {}
        """: "gave the last names",
    },
)
def record(answer: Any) -> None:
    calls = [("v", "*", "m"), ("v", "-", "g"), ("w", "+", "v"), ("v", "*", "v")]
    lines = ["t0 = v * m", "t1 = t0 - g", "t2 = w + t1", "t3 = t1 * t1"]
    for count, names in [(1, {"v": "t0"}), (4, {"v": "t3", "w": "t2"})]:
        got = answer(calls[:count])
        given = "`" + "; ".join(f"{a} {op}= {b}" for a, op, b in calls[:count]) + "`"
        if not isinstance(got, (tuple, list)) or len(got) != 2 or not isinstance(got[0], list):
            raise Wrong(f"{given} gave {got!r}, and not a list and a dictionary.")
        written = ["".join(str(line).split()).rstrip(";") for line in got[0]]
        if written != [line.replace(" ", "") for line in lines[:count]]:
            raise Wrong(f"{given} gave the lines {got[0]}, not {lines[:count]}.")
        if got[1] != names:
            raise Wrong(f"{given} gave the last names {got[1]}, not {names}.")
