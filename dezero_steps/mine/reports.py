"""The checklist that `check` prints."""

from collections.abc import Callable

from .checking import Outcome, Result
from .parts import SUPPLIED, Part, plan_of

Style = Callable[[str, str], str]  # puts text in a colour


def passes(result: Result, strict: bool, part: str | None = None) -> bool:
    """Core tests decide, unless the check is strict or is of an optional part."""
    is_optional = part is not None and plan_of(result.step).part(part).optional
    return not result.unloadable and _are_clear(
        result.outcomes if strict or is_optional else result.core
    )


def finished(result: Result) -> list[str]:
    """The names of the parts that pass."""
    parts = plan_of(result.step).parts
    return [part.name for part in parts if result.of(part) and _are_clear(result.of(part))]


def report(result: Result, style: Style, part: str | None, strict: bool, everything: bool) -> str:
    """The verdict, a line for each part, and one failure explained, or else `everything`."""
    subject = f"Step {result.step.number}"
    if part is not None:
        subject = f"Part `{part}` of step {result.step.number}"
    if passed := passes(result, strict, part):
        count = sum(outcome.passed for outcome in (result.outcomes if strict else result.core))
        tally = f" {count} test{'s' * (count != 1)} passed."
        verdict = style(f"{subject} passes.", "green") + tally * bool(count)
    else:
        verdict = style(f"{subject} does not pass yet.", "red")
    if result.unloadable:
        return f"{verdict} Your code could not be imported:\n\n{result.unloadable.text()}\n"

    failed = [outcome for outcome in result.outcomes if outcome.failure]
    shown = failed if everything else [] if passed else failed[:1]
    texts = [verdict, _checklist(result, style, part, shown)]
    for outcome in shown:
        assert outcome.failure
        texts.append(f"{_heading(result, outcome)}\n\n{outcome.failure.text()}")
    if passed and failed and not everything:
        command = f"dezero-steps check {result.step.number}" + f" --part {part}" * bool(part)
        texts.append(f"The extras are optional. `{command} --all` explains those that fail.")
    reasons = [outcome.skipped for outcome in result.outcomes if outcome.skipped is not None]
    texts.append("\n".join(f"Skipped {reasons.count(r)}: {r}" for r in dict.fromkeys(reasons)))
    return "\n\n".join(filter(None, texts)) + "\n"


def _are_clear(outcomes: list[Outcome]) -> bool:
    return all(outcome.is_clear for outcome in outcomes)


def _have_run(outcomes: list[Outcome]) -> bool:
    return any(outcome.is_clear or outcome.failure for outcome in outcomes)


def _count(outcomes: list[Outcome], kind: str) -> str:
    if not _have_run(outcomes):
        return "not run"
    text = f"{sum(outcome.passed for outcome in outcomes)} of {len(outcomes)} {kind}"
    unrun = sum(not outcome.is_clear and not outcome.failure for outcome in outcomes)
    return text + f", {unrun} not run" * bool(unrun)


def _checklist(result: Result, style: Style, only: str | None, shown: list[Outcome]) -> str:
    number = result.step.number
    rows = [
        (part.name, result.of(part), _note(result, part))
        for part in plan_of(result.step).sections
        if only in (None, part.name) and result.of(part)
    ]
    for name, outcomes in ("earlier steps", result.core), ("earlier extras", result.extras):
        if earlier := [outcome for outcome in outcomes if outcome.step < number]:
            first = next((outcome for outcome in earlier if outcome.failure), None)
            note = f"; first to fail: {first.title} (step {first.step})" if first else ""
            rows.append((name, earlier, "" if first in shown else note))
    width = max((len(name) for name, _, _ in rows), default=0)
    return "\n".join(
        f"  {style('[x]', 'green') if _are_clear(outcomes) else '[ ]'} {name:{width}}  "
        f"{_count(outcomes, 'tests')}{note}"
        for name, outcomes, note in rows
    )


def _note(result: Result, part: Part) -> str:
    if part.optional:
        return " (optional)"
    extras = [o for o in result.extras if (o.step, o.part) == (result.step.number, part.name)]
    return f", and {_count(extras, 'extras')}" if _have_run(extras) else ""


def _heading(result: Result, outcome: Outcome) -> str:
    if outcome.part == SUPPLIED:
        return "In the supplied code, or your own version of it:"
    place = "an earlier step" if outcome.step < result.step.number else f"part `{outcome.part}`"
    return f"An extra of {place}:" if outcome.is_extra else f"In {place}:"
