"""A step is one span in the words that every dialect shares."""

from dataclasses import dataclass, fields
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    CALL = "call"
    """A model's request for a tool. The text is the arguments."""
    RESULT = "result"
    """What a tool answered."""
    ATTACHMENT = "attachment"
    """An image, a file or compacted history: the model saw more than we can read."""


class Message(NamedTuple):
    """One part of a chat message. Parts are kept flat, since nothing is matched by position."""

    role: Role
    text: str
    tool: str = ""
    call_id: str = ""


class StepKind(StrEnum):
    MODEL = "model"
    TOOL = "tool"
    AGENT = "agent"
    RETRIEVAL = "retrieval"
    """A read of memory or of a document store."""
    LOG = "log"
    """A log record with content. Its parent is the span that it belongs to."""
    DECLARATION = "declaration"
    """The application says what happened. `declarations.py` reads it."""
    OTHER = "other"
    """Plumbing, kept for the shape of the tree and the ids that it carries."""


class Gap(StrEnum):
    """Why a step's content cannot be trusted to be whole."""

    NOT_CAPTURED = "content_not_captured"
    REDACTED = "content_redacted"
    DROPPED = "attributes_dropped"
    CUT = "attributes_cut"
    PROVIDER_HELD = "history_held_by_provider"
    EXTERNAL = "content_stored_elsewhere"
    TOO_LARGE = "content_too_large"
    SPANS_MISSING = "spans_missing"
    CAPPED = "snapshot_capped"
    NOT_DECLARED = "snapshot_not_declared"


class Ending(StrEnum):
    OK = "ok"
    FAILED = "failed"
    PAUSED = "paused"
    """Waiting for a person."""
    CANCELLED = "cancelled"
    TOKEN_LIMIT = "token_limit"


class Mode(StrEnum):
    TRANSFER = "transfer"
    DELEGATE = "delegate"
    RETURN = "return"


class Operation(StrEnum):
    """What a declaration is of."""

    TASK = "task"
    SEND = "send"
    RECEIVE = "receive"
    MEMORY = "memory"
    AUTHORIZE = "authorize"
    CONFIRM = "confirm"
    CHECKPOINT = "checkpoint"
    READ = "read"
    WRITE = "write"
    WAIT = "wait"
    RESUME = "resume"
    ACQUIRE = "acquire"
    RELEASE = "release"


class Source(NamedTuple):
    """Where a span came from. An added span copies it, so that it lands in the same project."""

    resource: bytes = b""
    """A serialized OTLP Resource."""
    headers: tuple[tuple[str, str], ...] = ()
    service: str = ""


_NO_SOURCE = Source()


@dataclass(slots=True, eq=False)
class Step:
    """Dialects fill a step in turn. After that it is only read, or copied."""

    trace_id: str
    span_id: str
    parent_id: str = ""
    name: str = ""
    start: int = 0
    end: int = 0
    kind: StepKind = StepKind.OTHER
    source: Source = _NO_SOURCE
    instrumentation: str = ""

    agent: str = ""
    """Whose work this is, if the span itself says so."""
    correlation_id: str = ""
    conversation_id: str = ""
    user: str = ""
    links: tuple[str, ...] = ()
    """Ids of the other traces that the span links to."""
    forked_from: str = ""
    """It is part of a fork, which starts from a handoff in this trace."""

    inputs: tuple[Message, ...] = ()
    outputs: tuple[Message, ...] = ()
    inputs_as_sent: tuple[Message, ...] = ()
    """Set only where a dialect took a framework's wrapping off `inputs`. Only a fork reads it."""
    gap: Gap | None = None
    longest_value: int = 0
    """The length of its longest attribute, by which a length limit shows."""
    from_logs: bool = False
    """The content came in log records, which may have fewer readers than the trace."""
    state_in: str = ""
    state_out: str = ""
    """A JSON object of the shared state's fields, less its messages."""

    tool: str = ""
    call_id: str = ""
    tools_offered: tuple[str, ...] = ()
    tool_definitions: str = ""
    """A JSON list, in any provider's shape. A tool's span may have its own. Only a fork parses it."""
    model_settings: str = ""
    """A JSON object of sampling settings, by their names in a chat request."""
    store: str = ""
    transfer: Mode | None = None
    target: str = ""
    """The agent that a tool call hands over to, if the span says so."""

    ending: Ending = Ending.OK
    error: str = ""
    ceiling: str = ""
    """What a framework had a limit of, if it stopped the work for that."""
    may_use_tools: bool = False
    wants_tool: bool = False
    """The model stopped in order to call a tool. This survives with content capture off."""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    """Both are part of `input_tokens`."""
    reasoning_tokens: int = 0
    """Part of `output_tokens`."""
    cost: float | None = None
    """In US dollars, if the span says."""
    model: str = ""
    provider: str = ""
    embeds: bool = False
    """A call to an embedding model. It costs money, and is no part of a conversation."""

    operation: Operation | None = None
    declaration: str = ""
    """A JSON object of the declared attributes. A goal, payload or state is in `inputs` or `outputs`."""
    instance: str = ""
    """Tells apart agents of one name."""
    side_effect: bool | None = None
    """Of a tool, if the application says."""
    customer_facing: bool = False
    checkpoint: str = ""
    """The review that a tool needs."""
    permissions: tuple[str, ...] = ()
    """Those that a tool needs."""

    scores: str = ""
    score_reasons: str = ""
    """Evaluation results and their explanations. `scores.py` reads them."""
    judged: str = ""
    """`trace:span` of the one span that it links to, if it has scores."""

    unsampled: bool = False
    """The span says that it is not to be kept."""
    trace_state: str = ""
    """OpenTelemetry's own entry in its tracestate, which holds a sampler's threshold."""

    def copy(self) -> "Step":
        return Step(*_fields_of(self))


_fields_of = attrgetter(*(each.name for each in fields(Step)))
