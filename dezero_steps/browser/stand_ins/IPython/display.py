from dataclasses import dataclass
from itertools import count
from typing import Any

from dezero_steps.browser.page import display

_numbers = count()


@dataclass
class HTML:
    data: str

    def _repr_html_(self) -> str:
        return self.data


class DisplayHandle:
    """An output that can be replaced."""

    def __init__(self) -> None:
        self.display_id = next(_numbers)

    def update(self, value: Any, raw: bool = False) -> None:
        display(value, raw=raw, display_id=self.display_id)

    display = update
