"""Answer what a page asks for: a lesson's cell, or the playground's formula or program."""

import json
import re
from collections.abc import Callable

import dezero_steps

from .. import catalog
from ..errors import CourseError
from ..import_alias import use
from . import kernel, page


def connect(
    send: Callable[[str], None], graphviz: Callable[[str, str, str], str]
) -> Callable[[str], None]:
    """Give the function that takes a page's requests. They and the events are JSON."""
    page.send, page.graphviz = lambda event: send(json.dumps(event)), graphviz
    vars(dezero_steps)["check"] = kernel.check
    lesson = kernel.Kernel()

    def answer(request: str) -> None:
        match json.loads(request):
            case {"cell": index, "sources": sources}:
                lesson.run_cell(index, sources)
            case {"step": step, "formula": formula, "values": values}:
                page.begin()
                with kernel.Kernel().reporting():
                    _show_formula(catalog.get_step(step), formula, values)
            case {"step": step, "program": program}:
                page.begin()
                use(step)
                kernel.Kernel().run(program)

    return answer


def _show_formula(step: catalog.Step, formula: str, values: str) -> None:
    from ..formulas.computing import Computation

    assignments = [part.strip(" ,;") for part in re.split(r"\b(?=\w+\s*=)", values)]
    computation = Computation(formula, filter(None, assignments), step)
    try:
        player = computation.play()  # first, as it leaves no gradient behind and `draw` does
    except CourseError as error:
        page.display(computation.draw())
        page.send({"type": "note", "text": computation.remark or str(error)})
    else:
        page.display(computation.draw(), player)
