"""Pick from a notebook the statements that one answer needs.

The rest never runs. So a lesson's plots and training cost no time, and a broken cell costs only
the answers that depend on it.
"""

import ast
import copy
import symtable
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_REPLACING = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.ImportFrom)
_FILLING = {"add", "append", "extend", "insert", "setdefault", "sort", "update"}


@dataclass(eq=False)
class Statement:
    node: ast.stmt
    text: str

    @cached_property
    def _tables(self) -> list[symtable.SymbolTable]:
        """Its scopes, the outermost first."""
        try:
            tables = [symtable.symtable(self.text, "cell", "exec")]
        except SyntaxError:  # running it will say so
            tables = [symtable.symtable(f"{getattr(self.node, 'name', '_')} = 0", "cell", "exec")]
        for table in tables:
            tables += table.get_children()
        return tables

    @cached_property
    def binds(self) -> set[str]:
        symbols = self._tables[0].get_symbols()
        return {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}

    @cached_property
    def uses(self) -> set[str]:
        top, *inner = self._tables
        symbols = [s for table in inner for s in table.get_symbols() if s.is_global()]
        return {s.get_name() for s in [*top.get_symbols(), *symbols] if s.is_referenced()}

    @cached_property
    def alters(self) -> set[str]:
        """The names whose objects it may change: `a.b = c`, `a.append(c)` or `setattr(a, ...)`."""
        targets: list[ast.expr] = []
        for node in _outside_definitions(self.node):
            match node:
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    targets.append(node)
                case ast.Call(ast.Name("setattr"), [target, *_]):
                    targets.append(target)
                case ast.Expr(ast.Call(ast.Attribute(target, method))) if method in _FILLING:
                    targets.append(target)
        return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}

    @property
    def is_star_import(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.names[0].name == "*"


def _outside_definitions(node: ast.AST) -> Iterator[ast.AST]:
    todo = [node]
    while todo:
        if not isinstance(node := todo.pop(), ast.FunctionDef | ast.ClassDef):
            yield node
            todo += ast.iter_child_nodes(node)


def statements(source: str, tree: ast.Module) -> Iterator[Statement]:
    """A cell's statements, in the student's own words. An import gives one for each name."""
    lines = source.split("\n")
    sharing = Counter(line for node in tree.body for line in {node.lineno, node.end_lineno})
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield Statement(single, ast.unparse(single))
            continue
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        is_alone = sharing[node.lineno] == sharing[node.end_lineno] == 1
        own = "\n".join(lines[first - 1 : node.end_lineno])
        yield Statement(node, own if is_alone else ast.unparse(node))


def needed(program: list[Statement], end: int, names: set[str]) -> list[Statement]:
    """The statements that give `names` the values that they have before `program[end]`."""
    chosen = {i for i, statement in enumerate(program[:end]) if statement.is_star_import}
    wanted = [(name, end) for name in names]
    while wanted:
        for i in set(_sources(program, *wanted.pop())) - chosen:
            chosen.add(i)
            # A function looks its names up when it is called, which may be as late as `end`.
            wanted += [(name, at) for name in program[i].uses for at in (i, end)]
    return [program[i] for i in sorted(chosen)]


def _sources(program: list[Statement], name: str, end: int) -> Iterator[int]:
    """The last statement to replace a name, and those that changed it since."""
    is_bound = False
    for i in reversed(range(end)):
        if name in program[i].binds | program[i].alters:
            yield i
        if name in program[i].binds:
            is_bound = True
            if isinstance(program[i].node, _REPLACING):
                return
    if not is_bound:  # cells can be run in any order, so a helper may stand further down
        yield from [i for i in range(end, len(program)) if _is_helper(program[i], name)][:1]


def _is_helper(statement: Statement, name: str) -> bool:
    return name in statement.binds and isinstance(statement.node, (*_REPLACING, ast.Import))
