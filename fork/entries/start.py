"""What each kind of entry gives the runner."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from seamline.fork.entries.patches import Patches
from seamline.fork.entries.watch import Watch
from seamline.fork.errors import ForkError
from seamline.fork.point import Point
from seamline.fork.runner import Result
from seamline.processor.steps import Message, Role


@dataclass(frozen=True)
class Start:
    root: object
    """All that can run is reached from this."""
    run: Callable[[Watch, Patches], Result | Awaitable[Result]]
    notes: tuple[str, ...] = ()


def conversation(point: Point) -> tuple[Message, ...]:
    """The messages, less the instructions that the user's code will put before them again."""
    return point.messages[1:] if point.messages and point.messages[0].role is Role.SYSTEM else point.messages


def require_known(options: Mapping[str, Any], known: tuple[str, ...]) -> None:
    if unknown := [name for name in options if name not in known]:
        takes = ", ".join(known) or "none"
        raise ForkError(f"a fork does not pass on the option {unknown[0]}. For this entry it takes: {takes}")
