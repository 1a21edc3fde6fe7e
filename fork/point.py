"""Where a fork starts: all that a receiver had as it took over, and what the recording went on to do.

Its text is as the application wrote it, as far as the source holds that. Mask it before it is shown.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from seamline.processor.steps import Message, Mode, Role


@dataclass(frozen=True)
class Origin:
    run: str
    hop: int
    sender: str
    receiver: str
    mode: Mode
    trace_id: str
    span_id: str
    """Of the receiver's first exchange."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON Schema. Where the telemetry has none, it is worked out from the recorded calls."""


@dataclass(frozen=True)
class RecordedCall:
    agent: str
    tool: str
    arguments: str
    """JSON, as a rule."""
    result: str | None
    """None if the telemetry does not show it."""
    failed: bool = False
    """It raised an error, which `result` then holds."""
    has_effect: bool = False
    hands_to: str = ""
    """The agent that it handed over to."""


@dataclass(frozen=True)
class Point:
    origin: Origin
    messages: tuple[Message, ...] = ()
    """What its first model call was given, in order, with its instructions. Empty if it called no model."""
    state: Any = None
    """The declared snapshot, or a graph's state less its messages, as JSON data. None if there is neither."""
    tools: tuple[Tool, ...] = ()
    scope: frozenset[str] | None = None
    """The only tools that the receiver may use. None limits nothing."""
    permissions: tuple[str, ...] | None = None
    goal: str = ""
    """As the application froze it."""
    model: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The recorded sampling settings, by their names in a chat request."""
    earlier: tuple[RecordedCall, ...] = ()
    later: tuple[RecordedCall, ...] = ()
    """The recorded calls of the receiver and of the agents after it, in order. `earlier` has the rest."""
    instructions_replaced: bool = False
    """User code has instructions of its own, which are kept unless this is set."""
    other_tools: tuple[Tool, ...] = ()
    """Those of the run's other agents, which a wider scope can offer."""
    caveats: tuple[str, ...] = ()
    """Sentences on where it falls short of what the receiver had. Show them before starting."""
    declared_instructions: str = ""
    """Those that the sender declared with the handoff."""
    upstream: tuple[str, ...] = ()
    """The other agents that had started before the hop."""

    @property
    def instructions(self) -> str:
        own = [each.text for each in self.messages if each.role is Role.SYSTEM]
        return "\n".join(own) if own else self.declared_instructions
