"""A failed test, in words for the learner."""

import re
import textwrap
from dataclasses import dataclass

WIDTH = 100
MAX_LINES = 14
MAX_CHARACTERS = 1200


@dataclass
class Failure:
    """What went wrong. A part that does not apply is empty."""

    got: str
    right: str = ""
    given: str = ""
    cause: str = ""
    idea: str = ""  # what the test is about, which need not be why it failed
    where: str = ""  # the learner's line
    printed: str = ""
    test: str = ""
    step: int = 0  # the step that the test belongs to

    def text(self) -> str:
        """The parts, one below another."""
        parts = {
            "Test": self.test and f"{self.test} (step {self.step})",
            "Input": self.given,
            "You got": self.got,
            "Right": self.right,
            "Where": self.where,
            "Likely cause": self.cause,
            "Background": self.idea,
            "You printed": self.printed,
        }
        lines = []
        for label, part in parts.items():
            rows = _clipped(part).splitlines()
            if len(rows) == 1:  # prose; code and matrices keep their own lines
                rows = textwrap.wrap(rows[0], WIDTH - 16, break_long_words=False)
            for i, row in enumerate(rows):
                lines.append(f"  {'' if i else label + ':':14}{row}".rstrip())
        return "\n".join(lines)

    def line(self) -> str:
        """The gist, in one line."""
        place = self.where.partition("\n")[0]
        parts = [
            self.test and f"Step {self.step}, {self.test}.",
            "" if place or "\n" in self.given else self.given and f"{self.given}:",
            f"got {self.got}" if self.right else self.got,
            self.right and f"in place of {self.right}",
            place and f"({place})",
        ]
        gist = " ".join(filter(None, parts)).rstrip(".")
        return " ".join(_clipped(f"{gist}. {self.cause}").split())


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey, and what UTF-8 cannot hold."""
    unsafe = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
    return re.sub(unsafe, lambda found: ascii(found[0])[1:-1], text)


def _clipped(text: str) -> str:
    short = "\n".join(text[:MAX_CHARACTERS].split("\n")[:MAX_LINES])
    return printable(short if short == text else f"{short} ...")
