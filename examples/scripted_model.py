"""A model that needs no key: the Chat Completions API on loopback, answered by rules.

It knows only what a request shows it. The tools on offer tell it which job it has, and it reads
every value from the messages, so what a handoff leaves out really changes what it does.
"""

import json
import re
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

CAREFUL = "scripted"
# This one swaps two digits whenever it copies an amount into a sentence.
CARELESS = "scripted-careless"

ASKED: Counter[str] = Counter()
"""How many requests it has had as each agent."""

Message = dict[str, Any]

_BOOKING = re.compile(r"BK-\d+")
_AMOUNT = re.compile(r"\$[\d,]+\.\d\d")
_BANNED = re.compile(r"do not use (\w+)", re.IGNORECASE)


def reply(request: dict[str, Any]) -> Message:
    offered = {tool["function"]["name"] for tool in request.get("tools", [])}
    messages = request["messages"]
    said = " ".join(_text(message) for message in messages if message["role"] == "user")
    results = _tool_results(messages)
    if "look_up_booking" in offered:
        ASKED["concierge"] += 1
        return _as_concierge(said, results)
    if "order_menu" in offered:
        ASKED["kitchen"] += 1
        return _as_kitchen(said, results, careless=request["model"] == CARELESS)
    ASKED["billing"] += 1
    return _as_billing(said, results)


def _as_concierge(said: str, results: dict[str, str]) -> Message:
    if "look_up_booking" not in results:
        return _call("look_up_booking", booking_id=_BOOKING.findall(said)[-1])
    return _call("transfer_to_kitchen")


def _as_kitchen(said: str, results: dict[str, str], *, careless: bool) -> Message:
    booking = json.loads(results["look_up_booking"])
    if "list_menus" not in results:
        return _call("list_menus")
    if "order_menu" not in results:
        banned = set(_BANNED.findall(said))
        menus = json.loads(results["list_menus"])["menus"]
        choice = next(menu for menu in menus if banned.isdisjoint(menu["ingredients"]))
        return _call("order_menu", booking_id=booking["booking_id"], menu=choice["menu"])
    if "ask_billing" not in results:
        amount = booking["deposit"]
        if careless:
            amount = re.sub(r"(\d)(\d)", r"\2\1", amount, count=1)
        task = f"Charge the deposit of {amount} for booking {booking['booking_id']}."
        return _call("ask_billing", input=task)
    return _say(
        f"Your lunch is ordered: {json.loads(results['order_menu'])['menu']}. {results['ask_billing']}"
    )


def _as_billing(said: str, results: dict[str, str]) -> Message:
    if "charge_deposit" not in results:
        amount = float(_AMOUNT.findall(said)[-1].lstrip("$").replace(",", ""))
        return _call("charge_deposit", booking_id=_BOOKING.findall(said)[-1], amount=amount)
    charge = json.loads(results["charge_deposit"])
    return _say(f"The deposit of {charge['charged']} is paid, with receipt {charge['receipt']}.")


def _text(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else " ".join(part["text"] for part in content)


def _tool_results(messages: list[Message]) -> dict[str, str]:
    calls = [call for message in messages for call in message.get("tool_calls") or []]
    names = {call["id"]: call["function"]["name"] for call in calls}
    return {
        names[message["tool_call_id"]]: _text(message) for message in messages if message["role"] == "tool"
    }


def _say(text: str) -> Message:
    return {"role": "assistant", "content": text}


def _call(name: str, **arguments: object) -> Message:
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _completion(request: dict[str, Any]) -> dict[str, Any]:
    message = reply(request)
    finish = "tool_calls" if "tool_calls" in message else "stop"
    read, written = len(json.dumps(request)) // 4, len(json.dumps(message)) // 4
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(_completion(request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keep access logs out of the example's output."""


@contextmanager
def serving() -> Iterator[str]:
    """Serve the model on a free port, and yield its base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
