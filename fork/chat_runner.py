"""Runs the receiver's turn with no code of the user's, by asking a chat endpoint what the recording asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from opentelemetry.trace import Tracer

from seamline.fork import malformed
from seamline.fork.chat_endpoint import TIMEOUT_SECONDS, ChatEndpoint
from seamline.fork.chat_reply import NoReplyError, Reply
from seamline.fork.chat_request import chat_request, recorded_name
from seamline.fork.errors import ForkError
from seamline.fork.guard import Guard, Handling
from seamline.fork.narration import Narrator
from seamline.fork.point import Point, Tool
from seamline.fork.runner import Allowance, Coverage, Result, Stop
from seamline.processor.detectors.addressing import offered_transfer
from seamline.processor.steps import Message, Role

SPARE_ROUNDS = 10
"""Model calls in one attempt, beyond one for each recorded tool call of the receiver."""
CORRECTIONS = 2
"""How often in a row a model is told of a malformed call."""

# Frameworks take a typed answer as the arguments of a tool that does nothing.
_ANSWERING = re.compile(r"final_?(?:answer|result)(?:_\w+)?", re.I)


class ChatRunner:
    def __init__(
        self, url: str, model: str | None = None, api_key: str | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self.endpoint = ChatEndpoint(url, api_key, timeout)
        self._model = model

    def coverage(self, point: Point) -> Coverage:
        request = chat_request(point, self._model)
        if not request["model"]:
            raise ForkError("the telemetry does not say which model was called. Name one with --model.")
        notes = []
        if point.model and request["model"] != point.model:
            notes.append(
                f"The recording used {point.model}, so a difference may be the model's and not an edit's."
            )
        if request["messages"][-1]["role"] == "assistant":
            notes.append(
                "The last message is an assistant's. Some servers continue it, and do not answer it."
            )
        if self.endpoint.exposes_key:
            notes.append("The API key is sent unencrypted, since the URL starts with http://.")
        handing_over = _handing_over(point)
        guarded = (tool.name for tool in point.tools if tool.name not in handing_over)
        return Coverage(tuple(guarded), handing_over, notes=tuple(notes))

    def run(self, point: Point, guard: Guard, allowance: Allowance, tracer: Tracer) -> Result:
        narrator = Narrator(tracer)
        turn = _Turn(self.endpoint, self._model, point, guard, narrator)
        with narrator.agent(point.origin.receiver) as agent:
            result = turn.run(allowance)
            if result.stop is Stop.FAILED:
                agent.failed(result.error)
            elif result.stop is not Stop.ANSWERED:
                agent.held()
        return replace(result, notes=tuple(dict.fromkeys(turn.notes)))


@dataclass
class _Turn:
    endpoint: ChatEndpoint
    model: str | None
    point: Point
    guard: Guard
    narrator: Narrator
    said: list[Message] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def run(self, allowance: Allowance) -> Result:
        rounds = SPARE_ROUNDS + sum(call.agent == self.point.origin.receiver for call in self.point.later)
        corrections = 0
        for _ in range(rounds):
            if not allowance.take():
                return Result(Stop.CAPPED)
            try:
                reply = self._ask()
            except NoReplyError as error:
                return Result(Stop.FAILED, error=str(error))
            if reply.calls:
                result, flaw = self._carry_out(reply)
            elif malformed.is_written_call(reply.text, self._offered):
                self.said.append(Message(Role.USER, malformed.WRITTEN_AS_TEXT))
                result, flaw = None, "It was written as text, which the server did not parse."
            else:
                return self._answer(reply)
            if flaw:
                flaw = self.endpoint.safe(f"{'It was cut at the limit on tokens. ' * reply.is_cut}{flaw}")
                self.notes.append(f"A tool call was malformed. {flaw}")
            if result:
                return result
            corrections = corrections + 1 if flaw else 0
            if corrections > CORRECTIONS:
                return Result(Stop.FAILED, error=f"{corrections} tool calls in a row were malformed. {flaw}")
        return Result(Stop.CAPPED, error=f"the model was still calling tools after {rounds} rounds")

    @property
    def _offered(self) -> list[str]:
        # Some frameworks offer an agent in the prompt, and not among the tools.
        receiver = self.point.origin.receiver
        agents = (call.tool for call in self.point.later if call.agent == receiver and call.hands_to)
        return [*dict.fromkeys([*(tool.name for tool in self.point.tools), *agents])]

    def _ask(self) -> Reply:
        request = chat_request(self.point, self.model, self.said)
        history = [*self.point.messages, *self.said]
        with self.narrator.model_call(request["model"], history, self.point.tools, request) as span:
            reply = self.endpoint.ask(request)
            mended = malformed.mended_calls(reply, history)
            calls = tuple(call._replace(tool=recorded_name(self.point, call.tool)) for call in mended)
            spoken = [Message(Role.ASSISTANT, reply.text)] * bool(reply.text)
            span.answered([*spoken, *calls], reply.input_tokens, reply.output_tokens, reply.finish)
        self.said += [*spoken, *calls]
        return replace(reply, calls=calls)

    def _answer(self, reply: Reply) -> Result:
        has_own_limit = bool({"max_tokens", "max_completion_tokens"} & self.point.parameters.keys())
        # An answer that the server cut is not what the application would have got, and proves nothing.
        if reply.finish == "content_filter":
            return Result(Stop.FAILED, reply.text, "the endpoint's content filter stopped the answer")
        if reply.is_cut and not has_own_limit:
            why = "the server cut the answer at its own limit on tokens, or at the end of its context"
            return Result(Stop.FAILED, reply.text, why)
        if reply.is_cut:
            self.notes.append("The answer was cut at the limit on tokens.")
        elif reply.is_refusal:
            self.notes.append("The model refused.")
        elif not reply.text.strip():
            self.notes.append("The model's answer is empty.")
        return Result(Stop.ANSWERED, reply.text)

    def _carry_out(self, reply: Reply) -> tuple[Result | None, str]:
        """How the turn ended, if it did, and what was wrong with a call, if anything."""
        handing_over, endings, last_flaw = _handing_over(self.point), {}, ""
        for call in reply.calls:
            # A tool that an edit took away is denied by the guard, as the application would deny it.
            known = [*self._offered, *[call.tool] * self._was_taken_away(call.tool)]
            if flaw := malformed.flaw(call, known):
                last_flaw = flaw
                self.said.append(call._replace(role=Role.RESULT, text=f"Error: nothing ran. {flaw}"))
            elif _ANSWERING.fullmatch(call.tool):
                endings[Stop.ANSWERED] = call.text
            elif stop := self._put_to_guard(call, hands_over=call.tool in handing_over):
                endings[stop] = reply.text
        first = next((each for each in (Stop.HELD, Stop.HANDED_OVER, Stop.ANSWERED) if each in endings), None)
        return (Result(first, endings[first]) if first else None), last_flaw

    def _was_taken_away(self, tool: str) -> bool:
        scope, recorded = self.point.scope, (*self.point.earlier, *self.point.later)
        return scope is not None and tool not in scope and any(call.tool == tool for call in recorded)

    def _put_to_guard(self, call: Message, *, hands_over: bool) -> Stop | None:
        decided = self.guard.ask(self.point.origin.receiver, call.tool, call.text, hands_over=hands_over)
        if decided.handling is Handling.ALLOWED:
            raise ForkError("with no code of yours there is no tool to run. Supply a result instead.")
        with self.narrator.tool_call(call.tool, call.text, call.call_id) as span:
            if decided.result is None:
                # A handoff too, or analysis would report that nobody took it up.
                span.held()
                return Stop.HANDED_OVER if decided.handling is Handling.HANDS_OVER else Stop.HELD
            (span.failed if decided.failed else span.returned)(decided.result)
        self.said.append(call._replace(role=Role.RESULT, text=decided.result))
        return None


def _handing_over(point: Point) -> tuple[str, ...]:
    """As the recording shows. A tool that it never shows at work goes by its name."""
    recorded = (*point.later, *point.earlier)
    shown = {call.tool for call in recorded if call.hands_to}
    ordinary = {call.tool for call in recorded if call.result is not None and not call.failed}
    return tuple(
        tool.name
        for tool in point.tools
        if tool.name in shown or (tool.name not in ordinary and _is_named_for_handoff(tool))
    )


def _is_named_for_handoff(tool: Tool) -> bool:
    fields = tool.parameters.get("properties")
    schemas: Sequence[object] = list(fields.values()) if isinstance(fields, dict) else []
    # `transfer_to_savings` takes an amount, and moves money.
    moves_things = any(
        isinstance(each, dict) and each.get("type") in ("number", "integer") for each in schemas
    )
    return not moves_things and (
        bool(offered_transfer(tool.name)) or tool.name.lower().startswith("delegate")
    )
