"""Make the mutants of a solution: copies with one slip each, named as in `a + b -> a - b`."""

import ast
import copy
import re
from collections import Counter

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
ORDERED = (ast.Sub, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult)
IN_PLACE = {ast.Add: "iadd", ast.Sub: "isub", ast.Mult: "imul", ast.Div: "itruediv"}
PAIRS = [("min", "max"), ("minimum", "maximum"), ("argmin", "argmax"), ("any", "all")]
RIVALS = {**dict(PAIRS), **{b: a for a, b in PAIRS}, "sum": "mean", "mean": "sum"}
EITHER_WAY = {"min", "max", "minimum", "maximum", "allclose", "hypot"}
WRAPPERS = {"abs", "reversed", "sorted", "sqrt", "exp", "log"}


def _but(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _call(name, *args):
    return ast.Call(ast.Name(name), list(args), [])


def _slips(node, fresh):
    """Each thing that a learner might have written in place of a node.

    `fresh` names the values that the solution computes itself, and so may change in place.
    """
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_but(node, op=op()) for op in OPERATORS.get(type(node.op), []))
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if isinstance(op, ORDERED):
                yield _but(node, left=right, right=left)
            path = re.fullmatch(r"(\w+)(\.\w+|\[[^]]*\])*", ast.unparse(left))
            if type(op) in IN_PLACE and path and path[1] not in fresh and not path[1].isdigit():
                yield _call(IN_PLACE[type(op)], left, right)
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value, lineno=0)
        case ast.Compare(left, [op], [right]):
            yield from (_but(node, ops=[other()]) for other in OPERATORS[type(op)])
            if isinstance(op, ast.Is | ast.IsNot) and ast.unparse(right) == "None":
                yield _call("falsy" if isinstance(op, ast.Is) else "truthy", left)
        case ast.BoolOp(_, values):
            yield from values
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Attribute(value, "T"):
            yield value
        case ast.Return(ast.Tuple([first, second])):
            yield ast.Return(ast.Tuple([second, first]))
        case ast.Expr(ast.Call()) | ast.Break():
            yield ast.Pass()
        case ast.Call(func, args, keywords):
            field = "attr" if isinstance(func, ast.Attribute) else "id"
            name = getattr(func, field, "")
            if name in RIVALS:
                yield _but(node, func=_but(func, **{field: RIVALS[name]}))
            if name in WRAPPERS and len(args) == 1:
                yield args[0]
            if name in ("copy", "astype"):
                yield func.value
            if (field, name, len(args)) == ("id", "sum", 1):
                yield _call("sum_in_place", *args)
            if len(args) > 1 and name not in EITHER_WAY:
                yield _but(node, args=[args[1], args[0], *args[2:]])
            for keyword in keywords:
                yield _but(node, keywords=[other for other in keywords if other is not keyword])


def _small_slips(node):
    """A node with one of its numbers off by one. The number alone would not name the place."""
    if isinstance(node, ast.UnaryOp):  # to `reshape`, -2 means the same as -1
        return
    for field, value in ast.iter_fields(node):
        parts = value if isinstance(value, list) else [value]
        for i, part in enumerate(parts):
            if isinstance(part, ast.Constant) and type(part.value) in (int, float):
                changed = [*parts[:i], ast.Constant(part.value + 1), *parts[i + 1 :]]
                yield _but(node, **{field: changed if parts is value else changed[0]})


def _places(tree):
    """Each node, in reading order, with the list or the dict of fields that holds it."""
    for field, value in ast.iter_fields(tree):
        holder, keys = (
            (value, range(len(value))) if isinstance(value, list) else (vars(tree), [field])
        )
        for key in keys:
            if isinstance(holder[key], ast.AST):
                yield holder, key
                yield from _places(holder[key])


def mutants(solution):
    """Map the name of each mutant to its code. A repeated name gets a number, as in `... (2)`."""
    tree, found, seen = ast.parse(solution), {}, Counter()
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    fresh = {
        ast.unparse(target)
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        for target, value in zip(*(getattr(n, "elts", [n]) for n in (node.targets[0], node.value)))
        if isinstance(value, ast.BinOp | ast.Call)
    } - parameters
    for holder, key in _places(tree):
        node = holder[key]
        for slip in [*_slips(node, fresh), *_small_slips(node)]:
            if ast.unparse(node) == ast.unparse(slip):
                continue
            name = f"{ast.unparse(node)} -> {ast.unparse(slip)}"
            seen[name] += 1
            holder[key] = slip
            found[name if seen[name] == 1 else f"{name} ({seen[name]})"] = ast.unparse(tree)
            holder[key] = node
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            names = ", ".join(arg.arg for arg in [*node.args.args, node.args.vararg] if arg)
            node.body.insert(0, ast.parse(f"scalars_only({names})").body[0])
    found["scalars only"] = ast.unparse(tree)
    return found
