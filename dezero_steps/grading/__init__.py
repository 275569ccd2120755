"""Teach a class: hand work out, mark what comes back, and explain each mark.

assignment   what was set; `material` reads a teacher's own folder, and `handout` gives it out
submissions  who handed in what; `archives` unpacks it, and `contents` finds the work inside
scheme       what earns points, found by trying the course's answer and the starter code
marking      one submission, from its files to its `marks`; `classroom` does many at once
trials       the tests, on a student's framework; `withholding` keeps the snapshots from it
notebooks    the answers in notebooks; `slicing` finds the code they need, and `answers` runs it
processes    running students' code where it can be stopped; `machine` tells our faults from theirs
flags        facts for the teacher to weigh; `likeness` compares code
outputs      the files written: a `table`, a page of `feedback`, and results for `gradescope`
"""

from ..exercises import Wrong
from .material import exercise

__all__ = ["Wrong", "exercise"]
