"""What OpenTelemetry itself defines: sessions, users, status and exceptions."""

from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.spans import Span
from seamline.processor.steps import Ending, Step
from seamline.semconv.attributes import CORRELATION_ID, FORK_ORIGIN_TRACE_ID

# Frameworks raise exceptions to pause for a person and to pass control. Neither is a failure.
_PAUSE = lazy_regex(r"(?<!Keyboard)Interrupt(?!ed)|Approval(Required|Needed)|Deferred|Suspend|InputRequired")
_CANCEL = lazy_regex(r"Cancel|KeyboardInterrupt|GeneratorExit|AbortError|ClientDisconnect")
_CONTROL = lazy_regex(r"ParentCommand|Handoff(Signal|Exception|Request)|GraphBubbleUp|StopAgentRun")
_TYPE_NAME = lazy_regex(r"[\w.]{1,200}(?=[(:]|$)")
_TRACE_ID = lazy_regex("[0-9a-f]{32}")
_NOBODY = {"anonymous", "default", "guest", "none", "null", "unknown", "undefined", "user", "default_user"}


def read(span: Span, step: Step) -> None:
    step.correlation_id = span.text(CORRELATION_ID)
    step.conversation_id = span.text("gen_ai.conversation.id", "session.id")
    if FORK_ORIGIN_TRACE_ID in span.attributes and _TRACE_ID.fullmatch(
        origin := span.text(FORK_ORIGIN_TRACE_ID)
    ):
        step.forked_from = origin
    set_user(step, span.text("user.id", "enduser.id", "enduser.pseudo.id", "user.hash", "user.email"))
    if span.failed or span.text("error.type"):
        _read_failure(span, step)


def set_user(step: Step, key: str) -> None:
    if key and not step.user and key.lower() not in _NOBODY:
        step.user = key


def _read_failure(span: Span, step: Step) -> None:
    raised = [str(event.attributes.get("exception.type", "")) for event in span.events]
    leading = _TYPE_NAME.match(span.status_message)
    types = " ".join([span.text("error.type"), *raised, leading[0] if leading else ""])
    if _PAUSE.search(types):
        step.ending = Ending.PAUSED
    elif _CANCEL.search(types):
        step.ending = Ending.CANCELLED
    elif not _CONTROL.search(types):
        step.ending = Ending.FAILED
        # An exception's own message stays unread: it can hold content that capture was meant to hide.
        step.error = span.status_message or " ".join(dict.fromkeys(types.split()))
