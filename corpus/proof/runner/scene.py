"""A part of a generated program, with the line that it prints."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

# The names that the fixes' own code would like to use.
NAMES = ["memory", "initial", "allocated", "device", "guard", "copies", "lock", "target", "old", "desired", "bound"]
NAMES += ["counter", "error", "sizes", "report", "queue"]


@dataclass(frozen=True)
class Scene:
    body: str
    """The statements of a function."""
    prints: str
    """Worked out from dpct's definitions, and not by running them."""
    top: str = ""
    """Declarations before the function."""


Maker = Callable[[Random], Scene]


def unsigned(value: int) -> int:
    return value % 2**32


def line(*values: object) -> str:
    return " ".join(map(str, values))
