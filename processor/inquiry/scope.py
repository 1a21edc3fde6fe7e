"""The memory, tools and permissions that an agent had at one step."""

from dataclasses import dataclass
from enum import StrEnum

from seamline.processor.declarations import Grant, Segment
from seamline.processor.inquiry.course import Course
from seamline.processor.inquiry.quoting import Quoter
from seamline.processor.runs.model import texts
from seamline.processor.steps import Role


class Owner(StrEnum):
    USER = "this user"
    OTHER = "another person"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Memory:
    store: str
    text: str = ""
    """What a read of the store gave. A declared segment has the rest in its place."""
    segment: str = ""
    owner: Owner = Owner.UNKNOWN
    version: str = ""
    age_seconds: float | None = None


@dataclass(frozen=True)
class Scope:
    """None is what the telemetry does not say. It is not the same as an empty grant."""

    agent: str
    span_id: str
    instructions: str
    messages: int
    """How many the agent had in view, beside its instructions."""
    memory: tuple[Memory, ...]
    tools_offered: tuple[str, ...] | None
    tools_granted: tuple[str, ...] | None
    permissions: tuple[str, ...] | None
    memory_stores: tuple[str, ...] | None
    environment_variables: tuple[str, ...] | None
    denied: tuple[str, ...]
    """Tools that it had been refused."""


def scope_at(course: Course, span_id: str, shown: Quoter) -> Scope | None:
    dossier = course.dossier
    step, turn = dossier.step(span_id), dossier.turn(span_id)
    if not (step and turn and dossier.run):
        return None
    # A span around the whole turn stands for all of it.
    now = step.end if step is turn.step else step.start
    exchange = step if step in turn.exchanges else turn.exchanges[max(0, turn.exchanges_until(now) - 1)]
    taken = (dossier.handoff(hop) for hop in course.into(turn, max(now, turn.start)))
    briefs = [each.sending for each in taken if each and each.sending and each.sender.caller is not turn]
    grant = briefs[-1].grant if briefs else Grant(None, None, None, None)
    read = [
        Memory(each.store, shown("\n".join(texts(each.outputs))))
        for each in turn.retrievals
        if each.start <= now
    ]
    views = [view for view in turn.memory if view.step.start <= now]
    viewed = [_segment(each, dossier.run.user, shown) for view in views[-1:] for each in view.segments]
    instructions = "\n".join(texts(exchange.inputs, Role.SYSTEM)) or (
        briefs[-1].instructions if briefs else ""
    )
    refused = (each.tool for each in turn.authorizations if not each.allowed and each.step.start <= now)
    return Scope(
        turn.agent,
        span_id,
        shown(instructions),
        sum(message.role is not Role.SYSTEM for message in exchange.inputs),
        (*read, *viewed),
        exchange.tools_offered or turn.step.tools_offered or None,
        *grant,
        tuple(dict.fromkeys(refused)),
    )


def _segment(segment: Segment, user: str, shown: Quoter) -> Memory:
    owner = (
        Owner.UNKNOWN
        if not (segment.owner and user)
        else Owner.USER
        if segment.owner == user
        else Owner.OTHER
    )
    # The id of another person's segment can name them.
    label = "" if owner is Owner.OTHER else shown(segment.id)
    return Memory(segment.store, "", label, owner, shown(segment.version), segment.age_seconds)
