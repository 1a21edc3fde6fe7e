"""What an application declares, read from its steps. Any SDK may have written them, so nothing is assumed."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from seamline.processor import limits
from seamline.processor.documents import parse, spell
from seamline.processor.steps import Mode, Step
from seamline.semconv import attributes as keys

_Fields = dict[str, Any]


class State(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    DONE = "done"
    BLOCKED = "blocked"
    FAILED = "failed"


@dataclass(frozen=True)
class Commitment:
    task: str = ""
    outcome: str = ""
    state: str = ""
    """A `State`, or empty."""
    evidence: tuple[str, ...] = ()
    verified: tuple[str, ...] = ()
    uncertain: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    owner: str = ""
    next_action: str = ""


class Grant(NamedTuple):
    """None limits nothing."""

    tools: tuple[str, ...] | None
    permissions: tuple[str, ...] | None
    memory_stores: tuple[str, ...] | None
    environment_variables: tuple[str, ...] | None


@dataclass(eq=False)
class _End:
    step: Step
    id: str
    sender: str
    state: str
    """A snapshot, or empty if none was declared."""
    goal_digest: str
    stopped: bool
    terms: list[_Fields]
    """Contracts from code, as they would stand in the config."""
    breaches: list[_Fields]


@dataclass(eq=False)
class Sending(_End):
    recipient: str
    mode: Mode | None
    reason: str
    payload: str
    digest: str
    instructions: str
    grant: Grant
    commitment: Commitment | None


@dataclass(eq=False)
class Arrival(_End):
    receiver: str


class Segment(NamedTuple):
    store: str
    id: str
    owner: str
    """A keyed hash, comparable with `Step.user`."""
    version: str
    age_seconds: float | None


class MemoryView(NamedTuple):
    step: Step
    decision: str
    segments: tuple[Segment, ...]


class Authorization(NamedTuple):
    step: Step
    tool: str
    allowed: bool
    reason: str


class Confirmation(NamedTuple):
    step: Step
    tool: str
    confirmed: bool
    reference: str


class Checkpoint(NamedTuple):
    step: Step
    name: str
    outcome: str
    """`approved`, `rejected` or `skipped`."""
    reviewer: str


def speaker(step: Step) -> str:
    """The agent that a declaration says it is for."""
    fields = _fields(step)
    own = {"send": keys.SENDER_NAME, "receive": keys.RECEIVER_NAME}.get(step.operation or "", keys.AGENT_NAME)
    return (_text(fields, own) or _text(fields, keys.AGENT_NAME))[: limits.NAME]


def task_digest(step: Step) -> str:
    return _text(_fields(step), keys.GOAL_DIGEST)


def sending(step: Step) -> Sending:
    fields = _fields(step)
    mode = _text(fields, keys.MODE)
    return Sending(
        *_end(step, fields),
        _text(fields, keys.MESSAGE_RECIPIENT)[: limits.NAME],
        Mode(mode) if mode in set(Mode) else None,
        _text(fields, keys.REASON),
        "".join(message.text for message in step.outputs),
        _text(fields, keys.MESSAGE_DIGEST),
        _text(fields, keys.MESSAGE_INSTRUCTIONS),
        Grant(
            _texts(fields, keys.SCOPE_TOOLS),
            _texts(fields, keys.SCOPE_PERMISSIONS),
            _texts(fields, keys.SCOPE_MEMORY_STORES),
            _texts(fields, keys.SCOPE_ENVIRONMENT_VARIABLES),
        ),
        _commitment(fields),
    )


def arrival(step: Step) -> Arrival:
    fields = _fields(step)
    return Arrival(*_end(step, fields), _text(fields, keys.RECEIVER_NAME))


def memory_view(step: Step) -> MemoryView:
    fields = _fields(step)
    segments = tuple(map(_segment, _objects(fields, keys.MEMORY_SEGMENTS)))
    return MemoryView(step, _text(fields, keys.MEMORY_DECISION), segments)


def with_owners_hashed(step: Step, digest: Callable[[str], str]) -> str:
    """The step's declaration. An owner is a user's key, and is kept only as that is."""
    fields = _fields(step)
    segments = _objects(fields, keys.MEMORY_SEGMENTS)
    hashed = [{**each, "owner": (owner := _text(each, "owner")) and digest(owner)} for each in segments]
    return spell({**fields, keys.MEMORY_SEGMENTS: hashed})


def authorization(step: Step) -> Authorization:
    fields = _fields(step)
    allowed = fields.get(keys.AUTHORIZATION_ALLOWED) is not False
    return Authorization(
        step, _text(fields, keys.AUTHORIZATION_TOOL), allowed, _text(fields, keys.AUTHORIZATION_REASON)
    )


def confirmation(step: Step) -> Confirmation:
    fields = _fields(step)
    confirmed = fields.get(keys.EFFECT_CONFIRMED) is not False
    return Confirmation(
        step, _text(fields, keys.EFFECT_TOOL), confirmed, _text(fields, keys.EFFECT_REFERENCE)
    )


def checkpoint(step: Step) -> Checkpoint:
    fields = _fields(step)
    names = (keys.CHECKPOINT_NAME, keys.CHECKPOINT_OUTCOME, keys.CHECKPOINT_REVIEWER)
    return Checkpoint(step, *(_text(fields, name) for name in names))


def _end(step: Step, fields: _Fields) -> tuple[Step, str, str, str, str, bool, list[_Fields], list[_Fields]]:
    return (
        step,
        _text(fields, keys.MESSAGE_ID),
        _text(fields, keys.SENDER_NAME),
        "".join(message.text for message in step.inputs),
        _text(fields, keys.GOAL_DIGEST),
        fields.get(keys.MESSAGE_STOPPED) is True,
        _objects(fields, keys.CONTRACT_TERMS),
        _objects(fields, keys.CONTRACT_BREACHES),
    )


def _commitment(fields: _Fields) -> Commitment | None:
    found = Commitment(
        _text(fields, keys.COMMITMENT_TASK),
        _text(fields, keys.COMMITMENT_OUTCOME),
        state if (state := _text(fields, keys.COMMITMENT_STATE).lower()) in set(State) else "",
        _texts(fields, keys.COMMITMENT_EVIDENCE) or (),
        _texts(fields, keys.COMMITMENT_VERIFIED) or (),
        _texts(fields, keys.COMMITMENT_UNCERTAIN) or (),
        _texts(fields, keys.COMMITMENT_BLOCKERS) or (),
        _text(fields, keys.COMMITMENT_OWNER),
        _text(fields, keys.COMMITMENT_NEXT_ACTION),
    )
    return found if found != Commitment() else None


def _segment(fields: _Fields) -> Segment:
    age = fields.get("age_seconds")
    store, name, owner, version = (_text(fields, key) for key in ("store", "id", "owner", "version"))
    return Segment(store, name, owner, version, age if type(age) in (int, float) else None)


def _fields(step: Step) -> _Fields:
    parsed = parse(step.declaration)
    return parsed if isinstance(parsed, dict) else {}


def _text(fields: _Fields, key: str) -> str:
    return spell(fields.get(key))


def _texts(fields: _Fields, key: str) -> tuple[str, ...] | None:
    value = parse(fields.get(key))
    return None if value is None else tuple(map(spell, value if isinstance(value, list) else [value]))


def _objects(fields: _Fields, key: str) -> list[_Fields]:
    value = parse(fields.get(key))
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
