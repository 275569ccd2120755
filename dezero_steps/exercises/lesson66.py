"""Exercises of lesson 66."""

from typing import Any

from .registry import Wrong, exercise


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
    program = "; ".join(f"{name} = {op}({', '.join(inputs)})" for name, op, *inputs in lines)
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
