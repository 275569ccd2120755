"""What a step asks of the learner, in words. The sizes come from the snapshots."""

import textwrap

from ..catalog import Step
from ..import_alias import NAME
from ..reading import changes
from . import code, shares
from .failures import WIDTH
from .names import ROOT, Names
from .parts import Part, plan_of, quoted


def path_of(file: str) -> str:
    """Where a snapshot's file is in a workspace."""
    name = code.SINGLE if file == changes.ONE_FILE else f"{NAME}/{file}"
    return f"{code.FOLDER}/{name}"


def wrapped(text: str, first: str, rest: str) -> str:
    line = " ".join(text.split())
    return textwrap.fill(
        line, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def task_of(step: Step, only: str | None = None) -> str:
    """What must newly work: in the whole step, or `only` in one part."""
    plan = plan_of(step)
    chosen = plan.parts if only is None else [plan.part(only)]
    return "\n\n".join(
        filter(None, [plan.summary, *(_part(step, p) for p in chosen), _given(step)])
    )


def _part(step: Step, part: Part) -> str:
    plan, size = plan_of(step), shares.shares_of(step).size(part)
    lines = f"about {size} line{'s' * (size != 1)}" if size else "no new code"
    head = f"Part {plan.parts.index(part) + 1} of {len(plan.parts)}: {part.name}"
    head += f" ({'optional, ' * part.optional}{lines})"
    rows = [wrapped(f"{path_of(file)}: {what}", "  ", "    ") for file, what in places(step, part)]
    if size and not step.path.is_dir():
        head += f", in {path_of(changes.ONE_FILE)}"
    texts = [head, part.task, rows and "Where:\n" + "\n".join(rows)]
    if part.extra:
        texts.append(f"Extra, if you like:\n{part.extra}")
    return "\n\n".join(text for text in texts if text)


def places(step: Step, part: Part) -> list[tuple[str, str]]:
    """Files, each with what to do there: those declared, and then the imports that follow."""
    found = dict(part.where)
    pairs = shares.shares_of(step).parts[part]
    if not step.path.is_dir() or not pairs:
        return list(found.items())
    old, new = (Names(shares.files_of(s)) for s in (changes.previous(step), step))
    own = {shares.key(pair.block) for pair in pairs}
    words = quoted(part.task, part.extra)
    for file in (file for file in new.modules if file.endswith(ROOT)):
        names = []
        for name in new.imports(file):
            target = new.resolve(file, name)
            if target and name not in old.imports(file):
                is_module = not target[1] and _first_to_fill(step, target[0]) is part
                if is_module or (target in own and name in words):
                    names.append(f"`{name}`")
        if names:
            found.setdefault(file, f"Import {', '.join(names)}.")
    return list(found.items())


def _first_to_fill(step: Step, module: str) -> Part | None:
    """The part that puts the first code in a new module."""
    inside = module.removesuffix(ROOT)
    for part, pairs in shares.shares_of(step).parts.items():
        if any(pair.block.file.startswith(inside) for pair in pairs):
            return part
    return None


def _given(step: Step) -> str:
    """What is supplied, and how to reach it."""
    pairs = [pair for pair in shares.shares_of(step).supplied if pair.block.is_named]
    if not pairs:
        return ""
    supply, before = plan_of(step).supply, shares.supplied_keys(changes.previous(step) or step)
    texts = [f"Supplied, in {path_of(code.SUPPLIED)}/", supply.task if supply else ""]
    renewed = (
        p.block.name.partition(".")[0] for p in pairs if p.old and shares.is_among(p.old, before)
    )
    if names := ", ".join(f"`{name}`" for name in dict.fromkeys(renewed)):
        advice = "If your own files define one, delete it there to get the new version."
        texts.append(wrapped(f"This step renews {names}. {advice}", "", ""))
    if supply:
        texts.append(
            f"In your own modules, write `from {NAME}.{code.SUPPLIED} import name`. "
            "If you define one of these\nnames yourself, yours is used."
        )
    return "\n\n".join(filter(None, texts))
