"""The rules for a step's parts and supplied code, and the facts that they are about."""

import ast
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .. import catalog
from ..catalog import Step
from ..mine import checking, code, shares, supplies
from ..mine.names import ROOT, Names, bound, parsed
from ..mine.parts import SUPPLIED, Part, plan_of, tests_of
from ..mine.porting import port
from ..reading.changes import Pair

MAX_LINES = 45  # "about 40"


def facts(step: Step) -> str:
    """Each part with its size, tests and definitions, and then the same for what is left."""
    plan, shared = plan_of(step), shares.shares_of(step)
    lines = [f"Step {step.number}: {shares.building_minutes(step)} minutes to build"]
    groups = [(f"{part.name} ({_tests(part)})", shared.lines(part)) for part in shared.parts]
    if plan.supply or shared.supplied:
        tests = f" ({_tests(plan.supply)})" if plan.supply else ""
        groups.append((SUPPLIED + tests, [(p, shares.size(p)) for p in shared.supplied]))
    if shared.unclaimed:
        groups.append(("in no part", [(p, shares.size(p)) for p in shared.unclaimed]))
    for title, sizes in groups:
        lines.append(f"\n{sum(count for _, count in sizes):3} lines  {title}")
        lines += [f"{count:8}  {_label(pair)}" for pair, count in sizes if count]
    return "\n".join(lines)


def _tests(part: Part) -> str:
    extras = sum(test.is_extra for test in part.tests)
    return f"{len(part.tests) - extras} core tests, {extras} extra"


def _label(pair: Pair) -> str:
    return f"{pair.block.file}: {pair.block.name}"


def problems(step: Step) -> list[str]:
    """The rules that a step's declarations break."""
    plan, shared = plan_of(step), shares.shares_of(step)
    found = [f"{test} stands above the first part." for test in plan.strays]
    found += [f"{_label(pair)} is in no part, and not supplied." for pair in shared.unclaimed]
    found += [
        f"{block.file}: {block.name} is covered by both {owners[0].name} and {owners[1].name}."
        for block, owners in shares.claims(step).items()
        if len(owners) > 1
    ]
    changed = {pair.block for pair in shares.changed(step)}
    found += [
        f"{part.name} covers {symbol}, which this step does not change."
        for part in plan.sections
        for symbol in part.covers.split()
        if not changed & set(shares.named(step, symbol))
    ]
    for part in plan.parts:
        found += [f"{part.name} {problem}." for problem in _of_part(step, part)]
    if plan.supply and step.number <= catalog.FIRST_PACKAGE:
        found.append("Code can be supplied only to a package that is already there.")
    elif shared.supplied:
        found += _of_supplied(step)
    return found


def _of_part(step: Step, part: Part) -> Iterator[str]:
    plan, shared = plan_of(step), shares.shares_of(step)
    if not re.fullmatch("[a-z][a-z0-9-]*", part.name) or part.name == SUPPLIED:
        yield "needs another name, of lowercase words and hyphens"
    if plan.part(part.name) is not part:
        yield "is declared twice"
    if shared.size(part) > MAX_LINES:
        yield f"has {shared.size(part)} lines, and {MAX_LINES} is the most"
    taken = [pair.block.name for pair, _ in shared.taken(part)]
    for name in (name for name in part.takes if taken.count(name) != 1):
        yield f"takes lines of {name}, which is not one definition of another part"
    for pair in (pair for pair, count in shared.lines(part) if count < 0):
        yield f"has fewer lines in {pair.block.name} than are taken"
    if not any(part.optional or not test.is_extra for test in part.tests):
        yield "has no test" if part.optional else "has no core test"
    if not part.optional and bool(part.extra) != any(test.is_extra for test in part.tests):
        yield "must have both `extra=` and tests marked extra, or neither"
    if step.path.is_dir():
        files = {pair.block.file for pair, count in shared.lines(part) if count}
        touched = {pair.block.file for pair in shares.pairs_of(step)}
        yield from (f"changes {f}, which `where` omits" for f in sorted(files - set(part.where)))
        yield from (f"names {f}, which needs no change" for f in sorted(set(part.where) - touched))
    known = _asked_so_far(step) | {name for _, name in shares.supplied_keys(step)}
    defined = {n for text in shares.files_of(step).values() for n in bound(parsed(text).body)}
    core = {test.name for test in part.tests if not test.is_extra}
    for test in parsed(tests_of(step).read_text(encoding="utf-8")).body:
        if isinstance(test, ast.FunctionDef) and test.name in core:
            used = set(re.findall(r"\b(?:dz(?:\.\w+)??|F|L)\.(\w+)(?!\.?\w)", ast.unparse(test)))
            for name in sorted(used & defined - known):
                yield f"uses `{name}` in {test.name}, but no task demands it"


def _asked_so_far(step: Step) -> set[str]:
    return {name for s in catalog.steps()[: step.number] for name in plan_of(s).asked_names()}


def _of_supplied(step: Step) -> Iterator[str]:
    """Supplied code may use only what every learner has."""
    given, asked = port(step), _asked_so_far(step)
    members = _members(given.names)
    common = members.get("Variable", set()) | members.get("Layer", set())
    anyones = {name for names in members.values() for name in names}
    own = {n for names in _members(Names(given.originals)).values() for n in names}
    for file in sorted({pair.block.file for pair in shares.shares_of(step).supplied}):
        for target in sorted(given.needs.get(file, ())):
            if not given.names.homes(target):
                yield f"Supplied code in {file} uses `{target[1]}`, which is not public."
            elif target[1] not in asked:
                yield f"Supplied code in {file} uses `{target[1]}`, but no task demands it."
        used = {
            node.attr
            for node in ast.walk(parsed(given.originals[file]))
            if isinstance(node, ast.Attribute)
            if node.attr in (anyones if ast.unparse(node.value) == "self" else common)
        }
        for name in sorted(used - own - asked - set(dir(np.ndarray))):
            yield f"Supplied code in {file} uses `.{name}`, but no task demands it."


def _members(names: Names) -> dict[str, set[str]]:
    """Each class's methods and attributes."""
    found = {}
    for node in (node for text in names.files.values() for node in parsed(text).body):
        if isinstance(node, ast.ClassDef):
            attributes = (n for n in ast.walk(node) if isinstance(n, ast.Attribute))
            stored = {n.attr for n in attributes if isinstance(n.ctx, ast.Store)}
            found[node.name] = stored | set(bound(node.body))
    return found


def supplied_failures(step: Step) -> list[str]:
    """Run a step's tests on its snapshot, with the supplied code as a learner receives it."""
    given, removals, bindings = port(step), [], []
    for file, name in given.offers + given.methods:
        owner, _, method = name.partition(".")
        homes = [f"sys.modules['{home}']" for home in given.names.homes((file, owner))]
        if method and not homes:
            return [f"{name} cannot be supplied, since {owner} is not public."]
        removals += [f"del {home}.{name}" for home in (homes[:1] if method else homes)]
        if not method:  # the rest of its own file may need it as a global
            bindings += [f"{home}.{name} = supplied.{name}" for home in homes]
    files = dict(shares.files_of(step))
    files[ROOT] += "\n".join(["import sys", *removals, code.CONNECT, *bindings, ""])
    with tempfile.TemporaryDirectory() as name:
        workspace = Path(name)
        code.replace(workspace, {f"{code.NAME}/{n}": t.encode() for n, t in files.items()}, None)
        supplies.add(code.find(workspace), step)
        result = checking.check(workspace, step, thorough=True, alone=True)
    failures = [result.unloadable, *(outcome.failure for outcome in result.outcomes)]
    return [failure.text() for failure in failures if failure]
