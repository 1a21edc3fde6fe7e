"""Telemetry of extreme shapes. Replayed history is capped, so the input grows in step with the size."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

_HISTORY = 6
_REQUEST_SPANS = 512
_REQUEST_BYTES = 4 << 20
_ASK = "Please settle the open invoices of account AC-20417. Never pay by card. Keep each under $900."
_WORDS = """harbour lantern orchard ledger courier granite meadow copper signal timber voyage pantry
    thistle compass furnace glacier hammock juniper kettle mosaic nectar parcel quarry ribbon""".split()

_Message = dict[str, Any]


def _text(role: str, content: str) -> _Message:
    return {"role": role, "parts": [{"type": "text", "content": content}]}


class Script:
    """Spans in the GenAI conventions, in the order in which they end."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._ids = count(1)
        self._clock = count(1_800_000_000 * 10**9, 10**7)

    def open(self, name: str, parent: Span | None, attributes: dict[str, Any]) -> Span:
        span = Span(
            name=name,
            trace_id=parent.trace_id if parent else next(self._ids).to_bytes(16),
            span_id=next(self._ids).to_bytes(8),
            parent_span_id=parent.span_id if parent else b"",
            start_time_unix_nano=next(self._clock),
        )
        self.describe(span, attributes)
        return span

    def close(self, span: Span, attributes: dict[str, Any] | None = None) -> None:
        self.describe(span, attributes or {})
        span.end_time_unix_nano = next(self._clock)
        self.spans.append(span)

    def root(self, session: str = "") -> Span:
        named = {"gen_ai.conversation.id": session} if session else {}
        return self.open("app", None, {"gen_ai.operation.name": "invoke_workflow", **named})

    def requests(self) -> Iterator[bytes]:
        request, size = ExportTraceServiceRequest(), 0
        spans = request.resource_spans.add().scope_spans.add().spans
        for span in self.spans:
            spans.append(span)
            size += span.ByteSize()
            if len(spans) == _REQUEST_SPANS or size > _REQUEST_BYTES or span is self.spans[-1]:
                yield request.SerializeToString()
                del spans[:]
                size = 0

    def describe(self, span: Span, attributes: dict[str, Any]) -> None:
        for key, value in attributes.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            span.attributes.append(KeyValue(key=key, value=AnyValue(string_value=text)))


class Agent:
    def __init__(self, script: Script, name: str, parent: Span, task: str) -> None:
        self._script, self._name, self._task = script, name, _text("user", task)
        self._history: list[_Message] = []
        named = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        self.span = script.open(f"invoke_agent {name}", parent, named)

    def say(self, words: str) -> str:
        self._chat([{"type": "text", "content": words}])
        self._script.close(self.span)
        return words

    def use(self, tool: str, arguments: dict[str, Any], result: Any) -> None:
        self.call([(tool, arguments)], lambda *_: result)

    def call(self, calls: Sequence[tuple[str, dict[str, Any]]], run: Callable[[int, Span], Any]) -> None:
        """One model call that asks for several tools. `run` gives each one's result."""
        parts: list[_Message] = [
            {"type": "tool_call", "id": f"c{len(self._script.spans)}.{n}", "name": tool, "arguments": given}
            for n, (tool, given) in enumerate(calls)
        ]
        self._chat(parts)
        results = []
        for n, part in enumerate(parts):
            attributes = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": part["name"],
                "gen_ai.tool.call.id": part["id"],
                "gen_ai.tool.call.arguments": part["arguments"],
            }
            span = self._script.open(f"execute_tool {part['name']}", self.span, attributes)
            result = run(n, span)
            self._script.close(span, {"gen_ai.tool.call.result": result})
            results.append({"type": "tool_call_response", "id": part["id"], "response": result})
        self._history = [*self._history, {"role": "tool", "parts": results}][-_HISTORY:]

    def _chat(self, parts: list[_Message]) -> None:
        reply = {"role": "assistant", "parts": parts}
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.system_instructions": [{"type": "text", "content": f"You are {self._name}."}],
            "gen_ai.input.messages": [self._task, *self._history],
            "gen_ai.output.messages": [reply],
        }
        self._script.close(self._script.open("chat", self.span, attributes))
        self._history.append(reply)


def _invoice(n: int) -> str:
    return f"INV-{100_003 + n * 7}"


def _brief(n: int) -> str:
    return f"Settle invoice {_invoice(n)} of account AC-20417 for ${100 + n % 700}.25 by bank transfer."


def _one_agent(spans: int, call: Callable[[int], tuple[str, dict[str, Any], Any]]) -> Script:
    script = Script()
    root = script.root()
    agent = Agent(script, "clerk", root, _ASK)
    for n in range(spans // 2 - 1):
        agent.use(*call(n))
    agent.say("I have gone through the list.")
    script.close(root)
    return script


def tool_calls(spans: int) -> Script:
    return _one_agent(spans, lambda n: ("pay_invoice", {"id": _invoice(n)}, {"receipt": f"R-{70_001 + n}"}))


def failing_calls(spans: int) -> Script:
    return _one_agent(spans, lambda n: ("pay_invoice", {"id": _invoice(n)}, "Error: the ledger is locked"))


def polling(spans: int) -> Script:
    return _one_agent(spans, lambda _: ("get_status", {"job": "J-40417"}, {"status": "pending"}))


def sibling_agents(spans: int) -> Script:
    script = Script()
    root = script.root()
    for n in range(spans // 4):
        agent = Agent(script, f"clerk {n}", root, _brief(n))
        agent.use("get_invoice", {"id": _invoice(n)}, {"status": "due"})
        agent.say(f"{_invoice(n)} is due.")
    script.close(root)
    return script


def deep_chain(spans: int) -> Script:
    """Each step is inside the one before, and nothing names an agent."""
    script = Script()
    chain = [script.root()]
    for n in range(spans // 2):
        chain.append(script.open(f"step {n % 2}", chain[-1], {}))
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.system_instructions": f"You are the {_WORDS[n // 4 % 5]} clerk.",
            "gen_ai.input.messages": [_text("user", _brief(n))],
            "gen_ai.output.messages": [_text("assistant", _brief(n + 1))],
        }
        script.close(script.open("chat", chain[-1], attributes))
    for span in reversed(chain):
        script.close(span)
    return script


def deep_agents(spans: int) -> Script:
    """Each agent is inside the one before."""
    script = Script()
    root = script.root()
    chain = [Agent(script, "clerk 0", root, _ASK)]
    for n in range(1, spans // 4):
        chain[-1].use("get_invoice", {"id": _invoice(n)}, {"status": "due"})
        chain.append(Agent(script, f"clerk {n}", chain[-1].span, _brief(n)))
    for n, agent in reversed(list(enumerate(chain))):
        agent.say(f"{_invoice(n)} is due.")
    script.close(root)
    return script


def unfinished_runs(runs: int) -> Script:
    """Each is a session of its own, with a model call and a tool call so far."""
    script = Script()
    for n in range(runs):
        root = script.root()
        session = {"gen_ai.conversation.id": f"session {n}"}
        Agent(script, "clerk", root, _brief(n)).use("get_invoice", {"id": _invoice(n)}, {"status": "due"})
        for span in script.spans[-2:]:
            script.describe(span, session)
    return script


def one_session(spans: int) -> Script:
    script = Script()
    for n in range(spans // 5):
        root = script.root("session")
        agent = Agent(script, "clerk", root, _brief(n))
        agent.use("pay_invoice", {"id": _invoice(n)}, {"ok": True})
        agent.say(f"{_invoice(n)} is paid.")
        script.close(root)
    return script


def ping_pong(handoffs: int) -> Script:
    script = Script()
    root = script.root()
    message = _ASK
    for n in range(handoffs + 1):
        desk, other = ("billing", "support") if n % 2 else ("support", "billing")
        message = Agent(script, desk, root, message).say(f"Account AC-20417 is a matter for {other}.")
    script.close(root)
    return script


def pipeline(handoffs: int) -> Script:
    script = Script()
    root = script.root()
    message = _ASK
    for n in range(handoffs + 1):
        agent = Agent(script, f"stage {n}", root, message)
        agent.use("pay_invoice", {"id": _invoice(n)}, {"next": _brief(n + 1)} if n % 10 else "Error: locked")
        message = agent.say(_brief(n + 1))
    script.close(root)
    return script


def _worker(script: Script, name: str, span: Span, n: int) -> str:
    worker = Agent(script, name, span, _brief(n))
    worker.use("pay_invoice", {"id": _invoice(n)}, {"receipt": f"R-{70_001 + n}"})
    return worker.say(f"Invoice {_invoice(n)} is settled, and the receipt for it is R-{70_001 + n}.")


def fan_out(handoffs: int) -> Script:
    script = Script()
    root = script.root()
    lead = Agent(script, "lead", root, _ASK)
    calls = [(f"ask_worker_{n}", {"task": _brief(n)}) for n in range(handoffs // 2)]
    lead.call(calls, lambda n, span: _worker(script, f"worker_{n}", span, n))
    lead.say("I have gone through the list.")
    script.close(root)
    return script


def supervisor(handoffs: int) -> Script:
    script = Script()
    root = script.root()
    lead = Agent(script, "lead", root, _ASK)

    def errand(n: int) -> None:
        lead.use("get_invoice", {"row": n}, {"id": _invoice(n), "note": "It must be paid this month."})
        lead.call([("ask_worker", {"task": _brief(n)})], lambda _, span: _worker(script, "worker", span, n))

    for n in range(handoffs // 2):
        errand(n)
    lead.say("I have gone through the list.")
    script.close(root)
    return script


def _filled(size: int, piece: Callable[[random.Random], str]) -> str:
    chance, pieces = random.Random(size), []
    while size > 0:
        pieces.append(piece(chance))
        size -= len(pieces[-1].encode())
    return "".join(pieces)


def prose(size: int) -> str:
    def sentence(chance: random.Random) -> str:
        figure = f" for ${chance.randrange(10, 99_999)}" if chance.random() < 0.2 else ""
        return f"The {' and the '.join(chance.sample(_WORDS, 6))} were moved{figure}. "

    return _filled(size, sentence)


def records(size: int) -> str:
    def row(chance: random.Random) -> str:
        note = " ".join(chance.sample(_WORDS, 9))
        return json.dumps({"id": _invoice(chance.randrange(10**6)), "total": chance.random(), "note": note})

    return f"[{_filled(size, lambda chance: row(chance) + ',')[:-1]}]"


def numbers(size: int) -> str:
    return _filled(size, lambda chance: f"{chance.randrange(10**6)}; ")


def one_word(size: int) -> str:
    return _filled(size, lambda chance: chance.choice(_WORDS))


def han(size: int) -> str:
    return _filled(
        size, lambda chance: "".join(chr(chance.randrange(0x5000, 0x5200)) for _ in range(24)) + "。"
    )


def handed_over(message: str, *, cut: bool = False) -> Script:
    """One agent writes a message, and the next is given it, or its first half."""
    script = Script()
    root = script.root()
    Agent(script, "writer", root, _ASK).say(message)
    reader = Agent(script, "reader", root, message[: len(message) // 2] if cut else message)
    reader.use("save_report", {"account": "AC-20417"}, {"ok": True})
    reader.say("It is filed.")
    script.close(root)
    return script


RUNS = (tool_calls, failing_calls, polling, sibling_agents, deep_chain, deep_agents, one_session)
HANDOFFS = (ping_pong, pipeline, fan_out, supervisor)
MESSAGES = (prose, records, numbers, one_word, han)
