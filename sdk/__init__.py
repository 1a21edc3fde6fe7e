"""Declare handoffs from inside an agent's process, on the OpenTelemetry API alone. See docs/sdk.md.

handoff = sdk.send("outreach", payload, reason="The lead is qualified")
sdk.receive(handoff, state)
"""

from seamline.contracts import Breach, Budget, Contract
from seamline.sdk.agents import Agent, agent
from seamline.sdk.ambient import carry, correlation_id, goal
from seamline.sdk.commitment import Commitment, Scope
from seamline.sdk.decisions import Segment, authorize, checkpoint, confirm, memory, spend
from seamline.sdk.errors import CeilingError, ContractError, Stopped
from seamline.sdk.messages import Handoff
from seamline.sdk.receiving import Arrival, receive
from seamline.sdk.sending import send
from seamline.sdk.settings import configure
from seamline.sdk.sharing import Hold, Wait, hold, read, wait, write
from seamline.sdk.stamping import CorrelationSpanProcessor
from seamline.sdk.tasks import Task, task
from seamline.sdk.tools import ToolCall, tool

__all__ = [
    "Agent",
    "Arrival",
    "Breach",
    "Budget",
    "CeilingError",
    "Commitment",
    "Contract",
    "ContractError",
    "CorrelationSpanProcessor",
    "Handoff",
    "Hold",
    "Scope",
    "Segment",
    "Stopped",
    "Task",
    "ToolCall",
    "Wait",
    "agent",
    "authorize",
    "carry",
    "checkpoint",
    "configure",
    "confirm",
    "correlation_id",
    "goal",
    "hold",
    "memory",
    "read",
    "receive",
    "send",
    "spend",
    "task",
    "tool",
    "wait",
    "write",
]
